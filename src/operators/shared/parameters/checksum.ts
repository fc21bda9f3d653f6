import { isObject, type Json, type JsonObject } from "../../../base/values.ts";

/** As Go's `json.Marshal` writes it: keys in byte order, and five more characters escaped. */
function goJson(value: Json | undefined): string {
  if (Array.isArray(value)) return `[${value.map(goJson).join(",")}]`;
  if (!isObject(value)) {
    return JSON.stringify(value ?? null).replace(
      /[<>&\u2028\u2029]/g,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  }
  const keys = Object.keys(value).sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  return `{${keys.map((key) => `${goJson(key)}:${goJson(value[key])}`).join(",")}}`;
}

/** Service Catalog and Cloud Foundry's operator store this, and send the parameters again when it differs. */
export async function parameterChecksum(parameters: JsonObject | undefined): Promise<string> {
  const { createHash } = await import("node:crypto");
  return createHash("sha256").update(goJson(parameters)).digest("hex");
}
