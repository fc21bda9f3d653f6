import type { Clock } from "../base/clock.ts";
import { Failure } from "../base/errors.ts";
import { isObject, type JsonObject, tryParseJson } from "../base/values.ts";

export interface KeyPair {
  cert: string;
  key: string;
}

export interface Credential {
  /** The value of the Authorization header. */
  authorization?: string;
  keyPair?: KeyPair;
  /** Milliseconds since the epoch. */
  expires?: number;
}

export interface Credentials {
  current(): Promise<Credential>;
  /** Notes that the server refused this credential. True when asking again may give a better one. */
  refuse(credential: Credential): boolean;
}

export function fixed(credential: Credential): Credentials {
  return { current: async () => credential, refuse: () => false };
}

/** Keeps a credential until it expires or is refused. Requests that need a new one share a single `obtain`. */
export function renewing(clock: Clock, obtain: (refused: boolean) => Promise<Credential>): Credentials {
  let held: Credential | undefined;
  let refused = false;
  let pending: Promise<Credential> | undefined;
  const renew = async (): Promise<Credential> => {
    held = await obtain(refused);
    refused = false;
    return held;
  };
  return {
    async current() {
      if (held && !refused && clock.now() < (held.expires ?? Infinity)) return held;
      pending ??= renew().finally(() => {
        pending = undefined;
      });
      return pending;
    },
    refuse(credential) {
      if (credential === held) refused = true;
      return true;
    },
  };
}

export function bearer(token: string, subject: string): string {
  const trimmed = token.trim();
  if (/^[ -~]+$/.test(trimmed)) return `Bearer ${trimmed}`;
  throw new Failure(`${subject} ${trimmed ? "is not one line of printable ASCII" : "is empty"}`, {
    advice: [{ say: "It should hold the token and nothing else." }],
  });
}

/** What a JSON Web Token says of itself, unverified. Empty for any other token. */
export function tokenClaims(token: string | undefined): JsonObject {
  const claims = tryParseJson(Buffer.from(token?.split(".")[1] ?? "", "base64url").toString());
  return isObject(claims) ? claims : {};
}
