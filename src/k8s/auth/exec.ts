// Credential plugins. client-node's runner gives them no terminal, stderr or KUBERNETES_EXEC_INFO.

import { spawn } from "node:child_process";
import { sep } from "node:path";
import { Failure, Interrupted, messageOf } from "../../base/errors.ts";
import { mebibyte, readTextStream } from "../../base/text-file.ts";
import { type JsonObject, textAt, timeAt } from "../../base/values.ts";
import type { Cluster } from "../config/entries.ts";
import { pemData } from "../config/pem.ts";
import type { Section } from "../config/section.ts";
import { parseYaml } from "../config/yaml.ts";
import type { ClientOptions } from "../options.ts";
import { type Credential, cleanToken } from "./token.ts";

const v1 = "client.authentication.k8s.io/v1";
const v1beta1 = "client.authentication.k8s.io/v1beta1";

export async function runExecPlugin(
  exec: Section,
  cluster: Cluster,
  options: ClientOptions,
): Promise<Credential> {
  const apiVersion = exec.text("apiVersion");
  if (apiVersion !== v1 && apiVersion !== v1beta1)
    throw exec.error(`exec.apiVersion must be ${v1} or ${v1beta1}`);
  // A bare name is looked up on the PATH; anything else is relative to the kubeconfig.
  const command = exec.text("command")?.includes(sep) ? exec.path("command") : exec.text("command");
  if (command === undefined) throw exec.error("exec.command is missing");
  const plugin = `the credential plugin ${command}`;
  const failure = (problem: string, say: string, details?: string[]): Failure =>
    new Failure(`${plugin} ${problem}`, { details, advice: [{ say }] });

  const mode = exec.text("interactiveMode") ?? (apiVersion === v1beta1 ? "IfAvailable" : "");
  if (!["Never", "IfAvailable", "Always"].includes(mode))
    throw exec.error("exec.interactiveMode must be Never, IfAvailable or Always");
  const interactive = mode !== "Never" && options.stdinIsTerminal();
  if (mode === "Always" && !interactive) {
    const say = "Run this at a terminal, or use a kubeconfig whose user needs none.";
    throw failure("needs a terminal, and standard input is not one", say);
  }
  const spec = {
    cluster: exec.flag("provideClusterInfo") ? await clusterInfo(cluster) : undefined,
    interactive,
  };
  const child = spawn(command, exec.texts("args"), {
    env: {
      ...options.env,
      ...Object.fromEntries(
        exec.sections("env").map((each) => [each.text("name"), each.text("value") ?? ""]),
      ),
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: "ExecCredential", apiVersion, spec }),
    },
    signal: options.signal,
    // The plugin gets the real stderr, since that is where it tells the user how to sign in.
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
  });
  const [code, output] = await Promise.all([
    new Promise((resolve, reject) => child.on("error", reject).on("exit", (code) => resolve(code))),
    readTextStream(child.stdout, { what: `output of ${plugin}`, limit: mebibyte }),
  ]).catch((error) => {
    if (child.pid !== undefined) child.kill();
    child.stdout.destroy();
    child.unref();
    if (options.signal.aborted) throw new Interrupted();
    if (error instanceof Failure) throw error;
    const problem = error.code === "ENOENT" ? "is not installed" : `cannot run: ${messageOf(error)}`;
    const hint = exec.text("installHint")?.trim().split("\n");
    throw failure(problem, "Install it, or correct exec.command in the kubeconfig.", hint);
  });
  if (code !== 0) {
    const say = "Sign in to your cluster's provider again, then repeat the command.";
    throw failure(`failed with ${child.signalCode ?? `exit code ${code}`}`, say);
  }
  return credentialIn(await parseYaml(output).catch(() => undefined), apiVersion, command);
}

async function clusterInfo(cluster: Cluster): Promise<JsonObject> {
  const extensions = cluster.source?.sections("extensions");
  const extension = extensions?.find((each) => each.text("name") === "client.authentication.k8s.io/exec");
  return {
    server: cluster.server,
    "tls-server-name": cluster.tlsServerName,
    "insecure-skip-tls-verify": cluster.skipTLSVerify || undefined,
    "certificate-authority-data": await pemData("certificate authority", cluster.caFile, cluster.caData),
    "proxy-url": cluster.proxyUrl,
    "disable-compression": cluster.disableCompression || undefined,
    config: extension?.values.extension ?? null,
  };
}

function credentialIn(reply: unknown, apiVersion: string, command: string): Credential {
  const wrong = (problem: string): Failure =>
    new Failure(`the credential plugin ${command} ${problem}`, {
      advice: [{ say: "Update the plugin, or correct its entry in the kubeconfig." }],
    });
  if (textAt(reply, "kind") !== "ExecCredential") throw wrong("did not print an ExecCredential");
  const version = textAt(reply, "apiVersion") ?? "no version";
  if (version !== apiVersion)
    throw wrong(`answered in ${version}, and the kubeconfig asks for ${apiVersion}`);
  const token = textAt(reply, "status.token");
  const cert = textAt(reply, "status.clientCertificateData");
  const key = textAt(reply, "status.clientKeyData");
  if (!cert !== !key) throw wrong("gave only one of a certificate and its key");
  if (!token && !cert) throw wrong("gave neither a token nor a certificate");
  return {
    token: token && cleanToken(token, `the token from ${command}`),
    certData: cert && Buffer.from(cert).toString("base64"),
    keyData: key && Buffer.from(key).toString("base64"),
    // credentials.ts runs the plugin again then.
    expires: timeAt(reply, "status.expirationTimestamp"),
  };
}
