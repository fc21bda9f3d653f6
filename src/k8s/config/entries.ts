// A kubeconfig's entries in client-node's model. Its own parser drops fields that decide who the user is, and
// refuses entries that kubectl accepts, such as a context that only sets a namespace.

import type { Cluster, Context, User } from "@kubernetes/client-node/dist/config_types.js";
import type { Section } from "./section.ts";

declare module "@kubernetes/client-node/dist/config_types.js" {
  interface Cluster {
    disableCompression?: boolean;
    /** The entry as written, for the fields that have one reader, and for errors. Undefined in a pod. */
    source?: Section;
  }
  interface User {
    tokenFile?: string;
    source?: Section;
  }
}

export type { Cluster, User };

export function clusterOf(name: string, source: Section): Cluster {
  return {
    name,
    source,
    server: source.text("server") ?? "",
    caFile: source.path("certificate-authority"),
    caData: source.base64("certificate-authority-data"),
    skipTLSVerify: source.flag("insecure-skip-tls-verify"),
    tlsServerName: source.text("tls-server-name"),
    proxyUrl: source.text("proxy-url"),
    disableCompression: source.flag("disable-compression"),
  };
}

/** `exec` and `auth-provider` stay in `source`, so that client-node never runs them. */
export function userOf(name: string, source: Section): User {
  return {
    name,
    source,
    token: source.text("token"),
    tokenFile: source.path("tokenFile"),
    username: source.text("username"),
    password: source.text("password"),
    certFile: source.path("client-certificate"),
    certData: source.base64("client-certificate-data"),
    keyFile: source.path("client-key"),
    keyData: source.base64("client-key-data"),
  };
}

export function contextOf(name: string, source: Section): Context {
  const [cluster = "", user = "", namespace] = ["cluster", "user", "namespace"].map((key) =>
    source.text(key),
  );
  return { name, cluster, user, namespace };
}
