import { writeFileSync } from "node:fs";
import { dump } from "js-yaml";
import type { Access } from "./client.ts";

/** Writes a kubeconfig whose cluster, user and context are all named "sandbox", and returns its path. */
export function writeKubeconfig(path: string, access: Access, namespace = "default"): string {
  const name = "sandbox";
  const authority = Buffer.from(access.certificate).toString("base64");
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name, cluster: { server: access.server, "certificate-authority-data": authority } }],
    users: [{ name, user: { token: access.token } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
  };
  writeFileSync(path, dump(config, { lineWidth: -1 }), { mode: 0o600 });
  return path;
}
