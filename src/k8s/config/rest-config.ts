// Which server, as whom, in which namespace: kubectl's rules for flags over a kubeconfig over a pod's mounts.

import { existsSync } from "node:fs";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { kubectl } from "../../base/advice.ts";
import { Failure, UsageError } from "../../base/errors.ts";
import type { ConnectionFlags } from "../cluster.ts";
import type { ClientOptions } from "../options.ts";
import type { Cluster, User } from "./entries.ts";
import { type LoadedConfig, loadKubeconfig } from "./kubeconfig.ts";
import { Section } from "./section.ts";

export interface RestConfig {
  contextName: string | undefined;
  namespace: string;
  url: URL;
  cluster: Cluster;
  user: User;
}

export async function loadRestConfig(flags: ConnectionFlags, options: ClientOptions): Promise<RestConfig> {
  const loaded = await loadKubeconfig(flags.kubeconfig, options.env);
  const { config } = loaded;
  const contextName: string | undefined = flags.context || config.getCurrentContext();
  const context = lookUp(config.getContexts(), "context", contextName);
  const chosenUser = lookUp(config.getUsers(), "user", flags.user);
  // As in kubectl, a context may name a user that no file defines, and is then anonymous.
  let user = chosenUser ?? config.getUser(context?.user ?? "") ?? { name: context?.user ?? "" };
  let cluster =
    flags.server && !flags.cluster
      ? config.getCluster(context?.cluster ?? "")
      : lookUp(config.getClusters(), "cluster", flags.cluster || context?.cluster);

  const pod = inClusterConfig(options);
  if (!flags.server && !cluster) {
    if (pod === undefined) throw noCluster(loaded, contextName);
    [cluster, user] = [pod.cluster, chosenUser ?? pod.user];
  }
  return {
    contextName,
    // In a pod, kubectl prefers the pod's namespace to "default" even when a kubeconfig names the cluster.
    namespace: flags.namespace || context?.namespace || pod?.namespace || "default",
    ...overrideCluster(cluster ?? { name: "", server: "", skipTLSVerify: false }, flags),
    user: {
      ...user,
      ...(flags.token && { token: flags.token, tokenFile: undefined }),
      ...(flags.clientCertificate && { certFile: flags.clientCertificate, certData: undefined }),
      ...(flags.clientKey && { keyFile: flags.clientKey, keyData: undefined }),
      username: flags.username || user.username,
      password: flags.password || user.password,
    },
  };
}

/** A pod's API server, service account and namespace. Undefined outside a pod. */
function inClusterConfig({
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

function lookUp<T extends { name: string }>(entries: T[], what: string, name?: string): T | undefined {
  const entry = entries.find((each) => each.name === name);
  if (entry || !name) return entry;
  const names = entries.map((each) => each.name).sort();
  throw new Failure(`the kubeconfig has no ${what} named "${name}"`, {
    details: names.length > 0 ? [`It has: ${names.slice(0, 20).join(", ")}`] : [],
    advice: [{ say: `Choose a ${what} with --${what}, or check KUBECONFIG.` }],
  });
}

function noCluster({ found, searched }: LoadedConfig, contextName: string | undefined): Failure {
  if (found.length === 0) {
    return new Failure("no kubeconfig was found, so there is no cluster to talk to", {
      details: searched.map((path) => `Looked for ${path}`),
      advice: [{ say: "Set KUBECONFIG, or pass --kubeconfig." }],
    });
  }
  const problem = contextName ? `context "${contextName}" names no cluster` : "no current context is set";
  return new Failure(`${problem} in the kubeconfig ${found.join(", ")}`, {
    advice: [
      { say: "Choose a context with --context. To list them:", run: kubectl("config", "get-contexts") },
    ],
  });
}

function overrideCluster(given: Cluster, flags: ConnectionFlags): { url: URL; cluster: Cluster } {
  const { source = new Section() } = given;
  const { certificateAuthority: caFile, insecureSkipTlsVerify: skipTLSVerify = false } = flags;
  const cluster = {
    ...given,
    ...(flags.server && { server: flags.server, tlsServerName: undefined }),
    ...(flags.tlsServerName && { tlsServerName: flags.tlsServerName }),
    // Either flag replaces all that the kubeconfig says about trust.
    ...((caFile || skipTLSVerify) && { caFile, caData: undefined, skipTLSVerify }),
    disableCompression: flags.disableCompression || given.disableCompression,
  };
  if (!cluster.server) throw source.error("server is missing");
  const url = URL.parse(cluster.server.includes("://") ? cluster.server : `http://${cluster.server}`);
  if (url === null || !/^https?:$/.test(url.protocol)) {
    const problem = "must be an address such as https://host:6443";
    throw flags.server ? new UsageError(`--server ${problem}`) : source.error(`server ${problem}`);
  }
  if ((cluster.caFile || cluster.caData) && cluster.skipTLSVerify && url.protocol === "https:") {
    throw skipTLSVerify
      ? new UsageError("--certificate-authority and --insecure-skip-tls-verify contradict each other")
      : source.error("a certificate authority and insecure-skip-tls-verify contradict each other");
  }
  return { url, cluster };
}
