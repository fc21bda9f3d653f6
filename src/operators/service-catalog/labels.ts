// The webhook mirrors some fields of a spec in labels. They hold a hash, so any text is safe in a selector.
// Objects written without the webhook lack them: an empty answer proves nothing.

import { group } from "./kinds.ts";

export function labelKey(field: string): string {
  return `${group}/spec.${field}`;
}

/** A selector term that matches any of the values. */
export async function specLabel(field: string, ...values: string[]): Promise<string> {
  const { createHash } = await import("node:crypto");
  const hashes = values.map((value) => createHash("sha224").update(value).digest("hex"));
  return hashes.length === 1
    ? `${labelKey(field)}=${hashes[0]}`
    : `${labelKey(field)} in (${hashes.join(",")})`;
}
