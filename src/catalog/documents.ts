// The one reader of JSON and YAML that people write. It returns exactly what the text says, or refuses.

import { isObject, type Json, type JsonObject } from "../base/values.ts";
import { looksLikeJson, parseJson } from "./documents/json.ts";
import { checkSize, refusal, type Source } from "./documents/source.ts";

export { parseJson } from "./documents/json.ts";
export { depthLimit, documentLimit, refusal, type Source } from "./documents/source.ts";

/** One JSON or YAML document. Undefined when the text holds only comments or empty documents. */
export async function parseDocument(text: string, source: Source): Promise<Json | undefined> {
  checkSize(text, source);
  if (looksLikeJson(text)) return parseJson(text, source);
  const { parseYaml } = await import("./documents/yaml.ts");
  const documents = parseYaml(text, source);
  if (documents.length > 1) throw refusal(source, `holds ${documents.length} documents`, "Keep one of them.");
  return documents[0];
}

/** A document of names and values. An empty one has none. */
export async function parseObject(text: string, source: Source): Promise<JsonObject> {
  return requireObject((await parseDocument(text, source)) ?? {}, source);
}

export function requireObject(value: Json, source: Source): JsonObject {
  if (isObject(value)) return value;
  throw refusal(
    source,
    `holds ${Array.isArray(value) ? "a list" : "a single value"}, not names with values`,
    'Write it like {"size": 3}.',
  );
}
