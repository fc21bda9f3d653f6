import { minute } from "../base/duration.ts";
import { Failure } from "../base/errors.ts";
import { kibibyte, readTextFile } from "../base/text-file.ts";
import { bearer, type Credential, type Credentials, fixed, renewing } from "./credential.ts";
import { readPem } from "./pem.ts";
import type { Impersonation, Profile, User } from "./profile.ts";
import type { Surroundings } from "./surroundings.ts";

/** Chooses among a user's ways to sign in, in kubectl's order. */
export async function credentialsFor(
  { server, user }: Profile,
  surroundings: Surroundings,
): Promise<Credentials> {
  // kubectl sends no credentials in the clear; `kubectl proxy` adds its own.
  if (server.url.protocol === "http:") return fixed({});
  if (user.exec && user.authProvider) throw user.exec.fault("exec and auth-provider are both given");
  const { token, tokenFile, username, password } = user;
  if ((token || tokenFile) && (username || password)) {
    throw new Failure("both a token and a username or password are given", {
      advice: [{ say: "Keep one of them, in the kubeconfig or the flags." }],
    });
  }
  const identity = await clientCertificate(user);
  if (tokenFile) {
    // The kubelet replaces a projected token while we run.
    return renewing(surroundings.clock, async () => ({
      ...identity,
      authorization: await readToken(tokenFile, token),
      expires: surroundings.clock.now() + minute,
    }));
  }
  if (token) return fixed({ ...identity, authorization: bearer(token, "the token") });
  if (username) {
    const pair = Buffer.from(`${username}:${password ?? ""}`).toString("base64");
    return fixed({ ...identity, authorization: `Basic ${pair}` });
  }
  if (user.authProvider) {
    const { oidcSignIn } = await import("./oidc.ts");
    const signIn = oidcSignIn(user.authProvider, user.name ?? "", surroundings);
    return renewing(surroundings.clock, async (refused) => ({ ...identity, ...(await signIn(refused)) }));
  }
  if (user.exec && !identity.keyPair) {
    const { exec } = user;
    const { runExecPlugin } = await import("./exec-plugin.ts");
    return renewing(surroundings.clock, () => runExecPlugin(exec, server, surroundings));
  }
  return fixed(identity);
}

async function clientCertificate({ certificate, key }: User): Promise<Credential> {
  if (certificate === undefined) return {};
  if (key === undefined) {
    throw new Failure("a client certificate is given without its key", {
      advice: [{ say: "Add client-key to the kubeconfig, or pass --client-key." }],
    });
  }
  return {
    keyPair: {
      cert: await readPem(certificate, "client certificate"),
      key: await readPem(key, "client key"),
    },
  };
}

async function readToken(path: string, fallback: string | undefined): Promise<string> {
  try {
    const text = await readTextFile(path, { what: "token file", limit: 64 * kibibyte });
    return bearer(text, `the token file ${path}`);
  } catch (error) {
    if (fallback === undefined) throw error;
    return bearer(fallback, "the token");
  }
}

export function impersonationHeaders({ user, uid, groups, extra }: Impersonation): Record<string, string[]> {
  const headers: [string, string[]][] = [
    ["Impersonate-User", user ? [user] : []],
    ["Impersonate-Uid", uid ? [uid] : []],
    ["Impersonate-Group", groups],
    ...extra.map(([key, values]): [string, string[]] => [`Impersonate-Extra-${headerKey(key)}`, values]),
  ];
  return Object.fromEntries(
    headers
      .filter(([, values]) => values.length > 0)
      .map(([name, values]) => [name, values.map(headerValue)]),
  );
}

function headerKey(key: string): string {
  return utf8Bytes(key).replace(
    /[^\w.~-]/g,
    (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, "0")}`,
  );
}

function headerValue(value: string): string {
  if (/\p{Cc}/u.test(value)) {
    throw new Failure("a name to impersonate holds a control character", {
      advice: [{ say: "Check --as, --as-group and --as-uid, and their like in the kubeconfig." }],
    });
  }
  return utf8Bytes(value);
}

/** Node writes headers as Latin-1, and the server reads them as UTF-8. */
function utf8Bytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}
