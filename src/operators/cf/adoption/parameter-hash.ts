import { createHash } from "node:crypto";
import { isObject, type Json, type JsonObject } from "../../../base/values.ts";

/** The operator sends an update whenever this differs from the hash that it stored with the service. */
export function parameterHash(parameters: JsonObject | undefined): string {
  const json = marshal(parameters).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return createHash("sha256").update(json).digest("hex");
}

/** As Go does, with keys in the order of their bytes. JSON.stringify would put those that are numbers first. */
function marshal(value: Json | undefined): string {
  if (Array.isArray(value)) return `[${value.map(marshal).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value ?? null);
  const keys = Object.keys(value).sort((one, other) => Buffer.compare(Buffer.from(one), Buffer.from(other)));
  return `{${keys.map((key) => `${JSON.stringify(key)}:${marshal(value[key])}`).join(",")}}`;
}
