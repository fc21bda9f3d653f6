import { Failure } from "../../base/errors.ts";
import { isObject, type JsonObject, tryParseJson } from "../../base/values.ts";
import type { User } from "../config/entries.ts";

/** What client-node turns into headers and TLS settings. `expires` is in milliseconds since the epoch. */
export type Credential = Pick<User, "token" | "username" | "password" | "certData" | "keyData"> & {
  expires?: number;
};

/** client-node would put a file's last newline, or anything else, into the header. */
export function cleanToken(token: string, subject: string): string {
  const trimmed = token.trim();
  if (/^[ -~]+$/.test(trimmed)) return trimmed;
  throw new Failure(`${subject} ${trimmed ? "is not one line of printable ASCII" : "is empty"}`, {
    advice: [{ say: "It should hold the token and nothing else." }],
  });
}

/** What a JSON Web Token says of itself, unverified. Empty for any other token. */
export function tokenClaims(token: string | undefined): JsonObject {
  const claims = tryParseJson(Buffer.from(token?.split(".")[1] ?? "", "base64url").toString());
  return isObject(claims) ? claims : {};
}
