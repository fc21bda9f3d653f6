import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { delimiter, join } from "node:path";
import tls from "node:tls";
import { mebibyte, readTextFile } from "../../base/text-file.ts";
import type { Environment } from "../options.ts";

// Where Go looks: the first of these files, and every file of these directories.
const bundles = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/pki/tls/cacert.pem",
  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  "/etc/ssl/cert.pem",
];
const directories = ["/etc/ssl/certs", "/etc/pki/tls/certs"];

/** With no authority named, kubectl trusts the system's. Node's own list serves where there is none. */
export async function systemRoots(env: Environment): Promise<string> {
  const paths = [env.SSL_CERT_FILE || bundles.find(existsSync)];
  for (const directory of env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : directories)
    paths.push(...(await readdir(directory).catch(() => [])).map((name) => join(directory, name)));
  // Node 22.15 and later also read the macOS keychain and the Windows store.
  const native = (tls as { getCACertificates?(type: string): string[] }).getCACertificates?.("system") ?? [];
  const roots = [...(await Promise.all(paths.map(readIfAble))), ...native].join("\n");
  return [roots.trim() || tls.rootCertificates, await readIfAble(env.NODE_EXTRA_CA_CERTS)].flat().join("\n");
}

async function readIfAble(path: string | undefined): Promise<string> {
  return path ? readTextFile(path, { what: "certificate bundle", limit: 4 * mebibyte }).catch(() => "") : "";
}
