// The webhook mirrors some fields of a spec in labels. They hold a hash, so any text is safe in a selector.
// Objects written without the webhook lack them: an empty answer proves nothing.

import { group } from "./kinds.ts";

export function labelKey(field: string): string {
  return `${group}/spec.${field}`;
}

export async function labelValues(texts: string[]): Promise<string[]> {
  const { createHash } = await import("node:crypto");
  return texts.map((text) => createHash("sha224").update(text).digest("hex"));
}

export async function labelValue(text: string): Promise<string> {
  return (await labelValues([text])).join();
}

/** A selector term that matches any of the values. */
export async function specLabel(field: string, ...values: string[]): Promise<string> {
  const hashes = await labelValues(values);
  return hashes.length === 1
    ? `${labelKey(field)}=${hashes[0]}`
    : `${labelKey(field)} in (${hashes.join(",")})`;
}
