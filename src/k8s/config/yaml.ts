import { tryParseJson } from "../../base/values.ts";

/** Its declarations leave out `types`. */
type JsYaml = typeof import("js-yaml") & { types: { merge: import("js-yaml").Type } };

/** The first document of JSON or YAML, as client-go reads it: a repeated key overrides the first. */
export async function parseYaml(text: string): Promise<unknown> {
  const json = tryParseJson(text);
  if (json !== undefined) return json;
  const { CORE_SCHEMA, loadAll, types } = (await import("js-yaml")) as JsYaml;
  const schema = CORE_SCHEMA.extend({ implicit: [types.merge] });
  return loadAll(text, null, { schema, json: true }).find((document) => document != null);
}
