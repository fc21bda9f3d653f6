import { existsSync } from "node:fs";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { ClientOptions } from "../options.ts";
import type { Cluster, User } from "./entries.ts";

/** A pod's API server, service account and namespace. Undefined outside a pod. */
export function inClusterConfig({
  env,
  podRoot,
}: ClientOptions): { cluster: Cluster; user: User; namespace?: string } | undefined {
  if (!env.KUBERNETES_SERVICE_HOST || !env.KUBERNETES_SERVICE_PORT) return undefined;
  const config = new KubeConfig();
  config.loadFromCluster(podRoot);
  const cluster = config.getCurrentCluster();
  const tokenFile = config.getCurrentUser()?.authProvider.config.tokenFile;
  if (!cluster || !existsSync(tokenFile)) return undefined;
  return {
    // client-node turns TLS off for ports such as 8080, and keeps the newline of the namespace file.
    cluster: { ...cluster, server: cluster.server.replace(/^http:/, "https:") },
    user: { name: "", tokenFile },
    namespace: env.POD_NAMESPACE || config.getContexts()[0]?.namespace?.trim(),
  };
}
