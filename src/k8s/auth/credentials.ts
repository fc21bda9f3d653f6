import type { Clock } from "../../base/clock.ts";
import { minute } from "../../base/duration.ts";
import { Failure } from "../../base/errors.ts";
import { kibibyte, readTextFile } from "../../base/text-file.ts";
import { pemData } from "../config/pem.ts";
import type { RestConfig } from "../config/rest-config.ts";
import { Section } from "../config/section.ts";
import type { ClientOptions } from "../options.ts";
import { type Credential, cleanToken } from "./token.ts";

export interface CredentialSource {
  current(): Promise<Credential>;
  /** Notes that the server refused this credential. True when asking again may give a better one. */
  invalidate(credential: Credential): boolean;
}

/** Chooses among a user's ways to authenticate, in kubectl's order. */
export async function credentialSource(
  { url, cluster, user }: RestConfig,
  options: ClientOptions,
): Promise<CredentialSource> {
  // kubectl sends no credentials in the clear; `kubectl proxy` adds its own.
  if (url.protocol === "http:") return fixed({});
  const { token, tokenFile, username, password = "", source = new Section() } = user;
  const { exec, "auth-provider": provider } = source.values;
  if (exec && provider) throw source.error("exec and auth-provider are both given");
  if ((token || tokenFile) && (username || password)) {
    throw new Failure("both a token and a username or password are given", {
      advice: [{ say: "Keep one of them, in the kubeconfig or the flags." }],
    });
  }
  if ((user.certFile || user.certData) && !user.keyFile && !user.keyData) {
    throw new Failure("a client certificate is given without its key", {
      advice: [{ say: "Add client-key to the kubeconfig, or pass --client-key." }],
    });
  }
  const certData = await pemData("client certificate", user.certFile, user.certData);
  const keyPair = {
    certData,
    keyData: certData && (await pemData("client key", user.keyFile, user.keyData)),
  };
  const { clock } = options;
  if (tokenFile) {
    // The kubelet replaces a projected token while we run.
    return renewing(clock, async () => ({
      ...keyPair,
      token: await readToken(tokenFile, token),
      expires: clock.now() + minute,
    }));
  }
  if (token) return fixed({ ...keyPair, token: cleanToken(token, "the token") });
  if (username) return fixed({ ...keyPair, username, password });
  if (provider) {
    const { oidcProvider } = await import("./oidc.ts");
    const idToken = oidcProvider(source.section("auth-provider"), user.name, options);
    return renewing(clock, async (refused) => ({ ...keyPair, ...(await idToken(refused)) }));
  }
  if (!exec || certData) return fixed(keyPair);
  const { runExecPlugin } = await import("./exec.ts");
  return renewing(clock, () => runExecPlugin(source.section("exec"), cluster, options));
}

function fixed(credential: Credential): CredentialSource {
  return { current: async () => credential, invalidate: () => false };
}

/** Keeps a credential until it expires or is refused. Requests that need a new one share a single `obtain`. */
function renewing(clock: Clock, obtain: (refused: boolean) => Promise<Credential>): CredentialSource {
  let held: Credential | undefined;
  let refused = false;
  let pending: Promise<Credential> | undefined;
  return {
    async current() {
      if (held && !refused && clock.now() < (held.expires ?? Infinity)) return held;
      pending ??= obtain(refused);
      try {
        [held, refused] = [await pending, false];
        return held;
      } finally {
        pending = undefined;
      }
    },
    invalidate(credential) {
      if (credential === held) refused = true;
      return true;
    },
  };
}

async function readToken(path: string, fallback: string | undefined): Promise<string> {
  try {
    return cleanToken(
      await readTextFile(path, { what: "token file", limit: 64 * kibibyte }),
      `the token file ${path}`,
    );
  } catch (error) {
    if (fallback === undefined) throw error;
    return cleanToken(fallback, "the token");
  }
}
