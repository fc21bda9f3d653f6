import { memoize } from "../base/memoize.ts";
import { escapeQuoted, hasUnsafeCharacters } from "./escape.ts";

export function renderJson(value: unknown): string {
  return `${escapeQuoted(JSON.stringify(value ?? null, undefined, 2))}\n`;
}

/** Reads the same in YAML 1.1, which kubectl and Helm use, and in YAML 1.2. */
export async function renderYaml(value: unknown): Promise<string> {
  return escapeQuoted((await yamlWriter())(value ?? null));
}

const yamlWriter = memoize(async () => {
  const { DEFAULT_SCHEMA, dump, Type } = await import("js-yaml");
  const quoted = new Type("quoted", {
    kind: "scalar",
    resolve: () => false,
    predicate: (text: unknown) =>
      typeof text === "string" && (needsDoubleQuotes(text) || inlineJson.test(text)),
    represent: (text) => (needsDoubleQuotes(`${text}`) ? JSON.stringify(text) : `'${text}'`),
  });
  const schema = DEFAULT_SCHEMA.extend({ implicit: [quoted] });
  return (value: unknown): string =>
    dump(value, { schema, lineWidth: -1, noArrayIndent: true, noRefs: true, quotingType: '"' });
});

/** As annotations hold it. In single quotes it needs no escapes. */
const inlineJson = /^[[{]+"[^'\n]*$/;

/** Go reads more as a number than the library does: `0X1F`, `+0o7`, `1_0e3`. */
const numberInGo = /^[-+]?(?:0[box][\da-f_]+|(?=[\d_.])[\d_]*(?:\.[\d_]*)?(?:e[-+]?[\d_]+)?)$/i;

function needsDoubleQuotes(text: string): boolean {
  if (text === "<<" || text === "=" || numberInGo.test(text)) return true;
  return text.trim() === "" || hasUnsafeCharacters(text.replaceAll("\n", ""));
}
