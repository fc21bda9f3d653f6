import { spawn } from "node:child_process";
import { sep } from "node:path";
import { Failure, Interrupted, messageOf } from "../base/errors.ts";
import { mebibyte, readTextStream } from "../base/text-file.ts";
import { type JsonObject, textAt, timeAt, tryParseJson } from "../base/values.ts";
import { bearer, type Credential } from "./credential.ts";
import type { Section } from "./kubeconfig-section.ts";
import { readPem } from "./pem.ts";
import type { Server } from "./profile.ts";
import type { Environment, Surroundings } from "./surroundings.ts";

const v1 = "client.authentication.k8s.io/v1";
const v1beta1 = "client.authentication.k8s.io/v1beta1";

interface Invocation {
  command: string;
  args: string[];
  env: Environment;
  interactive: boolean;
  installHint: string | undefined;
}

export async function runExecPlugin(
  exec: Section,
  server: Server,
  surroundings: Surroundings,
): Promise<Credential> {
  const apiVersion = exec.text("apiVersion");
  if (apiVersion !== v1 && apiVersion !== v1beta1)
    throw exec.fault(`exec.apiVersion must be ${v1} or ${v1beta1}`);
  // A bare name is looked up on the PATH; anything else is relative to the kubeconfig.
  const command = exec.text("command")?.includes(sep) ? exec.path("command") : exec.text("command");
  if (command === undefined) throw exec.fault("exec.command is missing");

  const interactive = isInteractive(exec, command, surroundings.stdinIsTerminal);
  const cluster = exec.flag("provideClusterInfo") ? await describeCluster(server) : undefined;
  const env = {
    ...surroundings.env,
    ...Object.fromEntries(
      exec.sections("env").map((entry) => [entry.text("name"), entry.text("value") ?? ""]),
    ),
    KUBERNETES_EXEC_INFO: JSON.stringify({
      kind: "ExecCredential",
      apiVersion,
      spec: { cluster, interactive },
    }),
  };
  const invocation = {
    command,
    args: exec.texts("args"),
    env,
    interactive,
    installHint: exec.text("installHint"),
  };
  return credentialIn(await run(invocation, surroundings.signal), apiVersion, command);
}

function isInteractive(exec: Section, command: string, stdinIsTerminal: boolean): boolean {
  const mode =
    exec.text("interactiveMode") ?? (exec.text("apiVersion") === v1beta1 ? "IfAvailable" : undefined);
  if (mode !== "Never" && mode !== "IfAvailable" && mode !== "Always") {
    throw exec.fault("exec.interactiveMode must be Never, IfAvailable or Always");
  }
  if (mode === "Always" && !stdinIsTerminal) {
    throw new Failure(`the credential plugin ${command} needs a terminal, and standard input is not one`, {
      advice: [{ say: "Run this at a terminal, or use a kubeconfig whose user needs none." }],
    });
  }
  return mode !== "Never" && stdinIsTerminal;
}

async function describeCluster(server: Server): Promise<JsonObject> {
  const authority = server.authority && (await readPem(server.authority, "certificate authority"));
  return {
    server: server.address,
    "tls-server-name": server.serverName,
    "insecure-skip-tls-verify": server.insecure || undefined,
    "certificate-authority-data": authority && Buffer.from(authority).toString("base64"),
    "proxy-url": server.proxyUrl,
    "disable-compression": server.disableCompression || undefined,
    config:
      server.extensions.find((entry) => entry.text("name") === "client.authentication.k8s.io/exec")?.values
        .extension ?? null,
  };
}

async function run(
  { command, args, env, interactive, installHint }: Invocation,
  signal: AbortSignal,
): Promise<string> {
  // The plugin gets the real stderr, since that is where it tells the user how to sign in.
  const child = spawn(command, args, {
    env,
    signal,
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
  });
  const ending = new Promise<number | string | null>((resolve, reject) => {
    child.on("error", reject).on("exit", (code, killedBy) => resolve(code ?? killedBy));
  });
  try {
    const reading = readTextStream(child.stdout, {
      what: `output of the credential plugin ${command}`,
      limit: mebibyte,
    });
    const [end, output] = await Promise.all([ending, reading]);
    if (end === 0) return output;
    throw new Failure(
      `the credential plugin ${command} failed with ${typeof end === "number" ? "exit code " : ""}${end}`,
      {
        advice: [{ say: "Sign in to your cluster's provider again, then repeat the command." }],
      },
    );
  } catch (cause) {
    if (child.pid !== undefined) child.kill();
    child.stdout.destroy();
    child.unref();
    if (signal.aborted) throw new Interrupted();
    if (cause instanceof Failure) throw cause;
    const missing = (cause as NodeJS.ErrnoException).code === "ENOENT";
    throw new Failure(
      `the credential plugin ${command} ${missing ? "is not installed" : `cannot run: ${messageOf(cause)}`}`,
      {
        details: installHint?.trim().split("\n"),
        advice: [{ say: "Install it, or correct exec.command in the kubeconfig." }],
        cause,
      },
    );
  }
}

function credentialIn(output: string, apiVersion: string, command: string): Credential {
  const wrong = (problem: string): Failure =>
    new Failure(`the credential plugin ${command} ${problem}`, {
      advice: [{ say: "Update the plugin, or correct its entry in the kubeconfig." }],
    });
  const reply = tryParseJson(output);
  if (textAt(reply, "kind") !== "ExecCredential") throw wrong("did not print an ExecCredential in JSON");
  if (textAt(reply, "apiVersion") !== apiVersion) {
    throw wrong(
      `answered in ${textAt(reply, "apiVersion") ?? "no version"}, and the kubeconfig asks for ${apiVersion}`,
    );
  }
  const token = textAt(reply, "status.token");
  const cert = textAt(reply, "status.clientCertificateData");
  const key = textAt(reply, "status.clientKeyData");
  if (!cert !== !key) throw wrong("gave only one of a certificate and its key");
  if (!token && !cert) throw wrong("gave neither a token nor a certificate");
  return {
    authorization: token && bearer(token, `the token from ${command}`),
    keyPair: cert && key ? { cert, key } : undefined,
    expires: timeAt(reply, "status.expirationTimestamp"),
  };
}
