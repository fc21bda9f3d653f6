import { createHash } from "node:crypto";
import type { Json } from "../http.ts";
import { Blocked, type Context } from "./context.ts";
import { decodeSecret } from "./osb.ts";

export interface Parameters {
  /** What the broker is sent. */
  values?: Json;
  /** What the status records: values from Secrets are hidden. */
  properties: Json;
}

export async function gatherParameters({ api }: Context, { metadata, spec }: Json): Promise<Parameters> {
  const problem = (cause: string): Blocked =>
    new Blocked("ErrorWithParameters", `failed to prepare parameters nil: ${cause}`);
  const values: Json = {};
  const shown: Json = {};
  const add = (source: Json, hidden: boolean): void => {
    for (const [key, value] of Object.entries(source)) {
      if (Object.hasOwn(values, key)) throw problem(`conflict: duplicate entry for parameter "${key}"`);
      values[key] = value;
      shown[key] = hidden ? "<redacted>" : value;
    }
  };
  for (const { secretKeyRef } of spec.parametersFrom ?? []) {
    const secret = await api.get("secret", secretKeyRef.name, metadata);
    if (!secret) throw problem(`secrets "${secretKeyRef.name}" not found`);
    const source = parseObject(decodeSecret(secret)[secretKeyRef.key]);
    if (!source) throw problem("failed to unmarshal parameters as JSON object");
    add(source, true);
  }
  add(spec.parameters ?? {}, false);

  const properties = spec.userInfo ? { userInfo: spec.userInfo } : {};
  if (Object.keys(values).length === 0) return { properties };
  const parameterChecksum = createHash("sha256").update(goJson(values)).digest("hex");
  return { values, properties: { ...properties, parameters: shown, parameterChecksum } };
}

function parseObject(text = ""): Json | undefined {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** JSON as Go writes it: keys in order, and the characters of HTML escaped. */
export function goJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(goJson)}]`;
  if (typeof value === "object" && value) {
    const keys = Object.keys(value).sort();
    return `{${keys.map((key) => `${goJson(key)}:${goJson((value as Json)[key])}`)}}`;
  }
  const escaped = (character: string): string =>
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[<>&\u2028\u2029]/g, escaped);
}
