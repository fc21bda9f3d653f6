import { type ControlPlane, startControlPlane, startGarbageCollector } from "./control-plane.ts";
import { type CrdSet, installCrds } from "./crds.ts";
import { Workspace } from "./processes.ts";
import { findPrograms, type Programs } from "./programs.ts";

export interface Cluster extends ControlPlane {
  workspace: Workspace;
  programs: Programs;
}

/** A private cluster with these CRDs, for `install` to put its controllers on. If that fails, nothing is left. */
export async function startCluster<T>(
  crds: CrdSet[],
  install: (cluster: Cluster) => Promise<T>,
  version?: string,
): Promise<T> {
  const programs = await findPrograms(version);
  const workspace = new Workspace();
  try {
    const plane = await startControlPlane(workspace, programs);
    const { api } = plane;
    await Promise.all(crds.map((set) => installCrds(api, set)));
    if (programs.controllerManager) {
      const { gitVersion } = await api.request("GET", "/version");
      startGarbageCollector(workspace, programs.controllerManager, api, gitVersion.slice(1));
    }
    return await install({ ...plane, workspace, programs });
  } catch (error) {
    await workspace.remove();
    throw error;
  }
}
