import { escapeQuoted, hasUnsafeCharacters } from "./escape.ts";

export function renderJson(value: unknown): string {
  return `${escapeQuoted(JSON.stringify(value ?? null, undefined, 2))}\n`;
}

/** Reads the same in YAML 1.1, which kubectl and Helm use, and in YAML 1.2. */
export async function renderYaml(value: unknown): Promise<string> {
  const { Document, visit } = await import("yaml");
  const document = new Document(value ?? null, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value === "string" && needsDoubleQuotes(scalar.value)) scalar.type = "QUOTE_DOUBLE";
    },
  });
  return escapeQuoted(document.toString({ lineWidth: 0, indentSeq: false, doubleQuotedAsJSON: true }));
}

/** Go reads more as a number than either standard does: `0X1F`, `+0o7`, `1_0e3`. */
const numberInGo = /^[-+]?(?:0[box][\da-f_]+|[\d_.]*\d[\d_.]*e[-+]?[\d_]+)$/i;

function needsDoubleQuotes(text: string): boolean {
  if (text === "<<" || text === "=" || numberInGo.test(text)) return true;
  return text.trim() === "" || hasUnsafeCharacters(text.replaceAll("\n", ""));
}
