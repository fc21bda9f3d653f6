import { join } from "node:path";
import { condaInstall } from "../tools.ts";

export interface Programs {
  etcd: string;
  apiServer: string;
  kubectl: string;
  /** Absent from envtest releases. */
  controllerManager?: string;
}

export function kubernetesVersion(): string {
  return process.env.SVCAT_KUBERNETES || (process.env.SVCAT_CONTROLLER ? "1.21.2" : "1.34.3");
}

export async function findPrograms(version = kubernetesVersion()): Promise<Programs> {
  const specs = [`kubernetes-server=${version}`, `kubernetes-client=${version}`, "etcd=3.4.16"];
  const bin = await condaInstall(`kubernetes-${version}`, specs, "kube-apiserver");
  return {
    etcd: join(bin, "etcd"),
    apiServer: join(bin, "kube-apiserver"),
    kubectl: join(bin, "kubectl"),
    controllerManager: join(bin, "kube-controller-manager"),
  };
}
