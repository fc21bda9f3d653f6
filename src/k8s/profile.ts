// Which server, as whom, in which namespace: kubectl's rules for flags over a kubeconfig over a pod's mounts.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { kubectl } from "../base/advice.ts";
import { Failure, UsageError } from "../base/errors.ts";
import { kibibyte, readTextFile } from "../base/text-file.ts";
import type { ConnectionFlags } from "./cluster.ts";
import { type Kubeconfig, loadKubeconfig } from "./kubeconfig.ts";
import { Section } from "./kubeconfig-section.ts";
import { type PemSource, pemSource } from "./pem.ts";
import type { Surroundings } from "./surroundings.ts";

export interface Server {
  /** As it was written. */
  address: string;
  url: URL;
  authority?: PemSource;
  insecure: boolean;
  serverName?: string;
  proxyUrl?: string;
  disableCompression: boolean;
  extensions: Section[];
}

export interface User {
  name?: string;
  token?: string;
  tokenFile?: string;
  username?: string;
  password?: string;
  certificate?: PemSource;
  key?: PemSource;
  exec?: Section;
  authProvider?: Section;
}

export interface Impersonation {
  user?: string;
  uid?: string;
  groups: string[];
  extra: [key: string, values: string[]][];
}

export interface Profile {
  contextName: string | undefined;
  namespace: string;
  server: Server;
  user: User;
  impersonation: Impersonation;
}

interface Pod {
  directory: string;
  cluster: Section;
  user: Section;
}

const nothing = new Section({}, "");

export async function chooseProfile(flags: ConnectionFlags, surroundings: Surroundings): Promise<Profile> {
  const config = await loadKubeconfig(flags.kubeconfig, surroundings.env);
  const contextName = flags.context || config.currentContext;
  const context = lookUp(config.contexts, "context", contextName);
  const userName = flags.user || context.text("user");
  const clusterName = flags.cluster || context.text("cluster");
  // As in kubectl, a context may name a user that no file defines, and is then anonymous.
  let user = flags.user
    ? lookUp(config.users, "user", userName)
    : (config.users.get(userName ?? "") ?? nothing);
  let cluster =
    flags.server && !flags.cluster
      ? (config.clusters.get(clusterName ?? "") ?? nothing)
      : lookUp(config.clusters, "cluster", clusterName);

  const pod = findPod(surroundings);
  if (!flags.server && cluster === nothing) {
    if (pod === undefined || contextName !== undefined) throw noCluster(config, contextName);
    cluster = pod.cluster;
    if (user === nothing) user = pod.user;
  }
  return {
    contextName,
    namespace: flags.namespace || context.text("namespace") || (await podNamespace(pod, surroundings)),
    server: serverOf(cluster, flags),
    user: { name: userName, ...userOf(user, flags) },
    impersonation: impersonationOf(user, flags),
  };
}

function lookUp(entries: Map<string, Section>, what: string, name: string | undefined): Section {
  const entry = name === undefined ? nothing : entries.get(name);
  if (entry) return entry;
  throw new Failure(`the kubeconfig has no ${what} named "${name}"`, {
    details: entries.size > 0 ? [`It has: ${[...entries.keys()].sort().slice(0, 20).join(", ")}`] : [],
    advice: [{ say: `Choose a ${what} with --${what}, or check KUBECONFIG.` }],
  });
}

function noCluster(config: Kubeconfig, contextName: string | undefined): Failure {
  if (config.found.length === 0) {
    return new Failure("no kubeconfig was found, so there is no cluster to talk to", {
      details: config.searched.map((path) => `Looked for ${path}`),
      advice: [{ say: "Set KUBECONFIG, or pass --kubeconfig." }],
    });
  }
  const problem = contextName ? `context "${contextName}" names no cluster` : "no current context is set";
  return new Failure(`${problem} in the kubeconfig ${config.found.join(", ")}`, {
    advice: [
      { say: "Choose a context with --context. To list them:", run: kubectl("config", "get-contexts") },
    ],
  });
}

function serverOf(cluster: Section, flags: ConnectionFlags): Server {
  const address = flags.server || cluster.text("server");
  if (!address) throw cluster.fault("server is missing");
  const url = URL.parse(address.includes("://") ? address : `http://${address}`);
  if (url === null || !/^https?:$/.test(url.protocol)) {
    const problem = "must be an address such as https://host:6443";
    throw flags.server ? new UsageError(`--server ${problem}`) : cluster.fault(`server ${problem}`);
  }
  // Either flag replaces all that the kubeconfig says about trust.
  const trust = flags.insecureSkipTlsVerify || flags.certificateAuthority ? nothing : cluster;
  const authority = pemSource(trust, "certificate-authority", flags.certificateAuthority);
  const insecure = flags.insecureSkipTlsVerify || trust.flag("insecure-skip-tls-verify");
  if (authority && insecure && url.protocol === "https:") {
    throw trust === nothing
      ? new UsageError("--certificate-authority and --insecure-skip-tls-verify contradict each other")
      : cluster.fault("a certificate authority and insecure-skip-tls-verify contradict each other");
  }
  return {
    address,
    url,
    authority,
    insecure,
    serverName: flags.tlsServerName || (flags.server ? undefined : cluster.text("tls-server-name")),
    proxyUrl: cluster.text("proxy-url"),
    disableCompression: flags.disableCompression || cluster.flag("disable-compression"),
    extensions: cluster.sections("extensions"),
  };
}

function userOf(user: Section, flags: ConnectionFlags): User {
  return {
    token: flags.token || user.text("token"),
    tokenFile: flags.token ? undefined : user.path("tokenFile"),
    username: flags.username || user.text("username"),
    password: flags.password || user.text("password"),
    certificate: pemSource(user, "client-certificate", flags.clientCertificate),
    key: pemSource(user, "client-key", flags.clientKey),
    exec: user.section("exec"),
    authProvider: user.section("auth-provider"),
  };
}

function impersonationOf(user: Section, flags: ConnectionFlags): Impersonation {
  const extra = user.section("as-user-extra") ?? nothing;
  const wanted: Impersonation = {
    user: flags.as || user.text("as"),
    uid: flags.asUid || user.text("as-uid"),
    groups: flags.asGroup?.length ? flags.asGroup : user.texts("as-groups"),
    extra: Object.keys(extra.values).map((key) => [key, extra.texts(key)]),
  };
  if (!wanted.user && (wanted.uid || wanted.groups.length > 0 || wanted.extra.length > 0)) {
    throw flags.asUid || flags.asGroup?.length
      ? new UsageError("--as-group and --as-uid need a user to impersonate", {
          advice: [{ say: "Add --as." }],
        })
      : user.fault("as-groups, as-uid and as-user-extra need a user in as");
  }
  return wanted;
}

function findPod({ env, serviceAccountDirectory }: Surroundings): Pod | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const directory = serviceAccountDirectory ?? "/var/run/secrets/kubernetes.io/serviceaccount";
  const tokenFile = join(directory, "token");
  if (!host || !port || !existsSync(tokenFile)) return undefined;
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  return {
    directory,
    cluster: new Section({ server, "certificate-authority": "ca.crt" }, tokenFile),
    user: new Section({ tokenFile }, tokenFile),
  };
}

/** In a pod, kubectl prefers the pod's namespace to "default" even when a kubeconfig names the cluster. */
async function podNamespace(pod: Pod | undefined, { env }: Surroundings): Promise<string> {
  if (pod === undefined) return "default";
  if (env.POD_NAMESPACE) return env.POD_NAMESPACE;
  const path = join(pod.directory, "namespace");
  const text = existsSync(path) ? await readTextFile(path, { what: "namespace file", limit: kibibyte }) : "";
  return text.trim() || "default";
}
