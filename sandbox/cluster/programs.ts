import { existsSync } from "node:fs";
import { join } from "node:path";
import { condaInstall, findConda, isCached } from "../tools.ts";
import { installEnvtest } from "./envtest.ts";

export interface Programs {
  etcd: string;
  apiServer: string;
  kubectl: string;
  /** Absent from envtest releases. */
  controllerManager?: string;
}

export const WITHOUT_CONTROLLER_MANAGER =
  "These programs include no kube-controller-manager, so nothing collects garbage and a deleted namespace " +
  "stays Terminating. With micromamba or conda on the PATH, the sandbox installs one.";

export function kubernetesVersion(): string {
  // Service Catalog's controller starts on nothing newer than 1.21.
  return process.env.SVCAT_KUBERNETES || (process.env.SVCAT_CONTROLLER ? "1.21.2" : "1.34.3");
}

export async function findPrograms(version = kubernetesVersion()): Promise<Programs> {
  const directory = process.env.KUBEBUILDER_ASSETS || (await install(version));
  const required = (name: string): string => {
    if (existsSync(join(directory, name))) return join(directory, name);
    throw new Error(`There is no ${name} in ${directory}. Correct KUBEBUILDER_ASSETS, or unset it.`);
  };
  const controllerManager = join(directory, "kube-controller-manager");
  return {
    etcd: required("etcd"),
    apiServer: required("kube-apiserver"),
    kubectl: required("kubectl"),
    controllerManager: existsSync(controllerManager) ? controllerManager : undefined,
  };
}

function install(version: string): Promise<string> {
  if (!/^\d+\.\d+(\.\d+)?$/.test(version)) {
    throw new Error(`SVCAT_KUBERNETES must be a version such as 1.34.3, not "${version}".`);
  }
  const name = `kubernetes-${version}`;
  if (!isCached(name, "kube-apiserver") && !findConda()) return installEnvtest(version);
  // conda-forge has only later versions for Arm.
  const etcd = process.arch === "arm64" ? "etcd" : "etcd=3.4.16";
  const specs = [`kubernetes-server=${version}`, `kubernetes-client=${version}`, etcd];
  return condaInstall(name, specs, "kube-apiserver");
}
