import { isObject } from "../../base/values.ts";
import { escapeBlock, escapeQuoted } from "../escape.ts";
import { select, sortedEntries } from "./evaluate.ts";
import type { Template } from "./parse.ts";

/** No newline is added, as in kubectl. A value keeps its own newlines and tabs, and no other control character. */
export function renderTemplate(template: Template, root: unknown): string {
  return template
    .map((part) => {
      if (part.type === "text") return part.text;
      const values = select(part.path, root);
      if (part.type === "range") return values.map((value) => renderTemplate(part.body, value)).join("");
      return values
        .map((value) => (typeof value === "string" ? escapeBlock(value) : compactJson(value)))
        .join(" ");
    })
    .join("");
}

function compactJson(value: unknown): string {
  const sorted = (_: string, item: unknown): unknown =>
    isObject(item) ? Object.fromEntries(sortedEntries(item)) : item;
  return escapeQuoted(JSON.stringify(value ?? null, sorted));
}
