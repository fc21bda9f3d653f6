import { printParseErrorCode, visit } from "jsonc-parser";
import type { Json, JsonObject } from "../../base/values.ts";
import { checkKey, exactNumber, exactText } from "./scalars.ts";
import { checkDepth, checkSize, located, ParseError, type Source } from "./source.ts";

/** JSON, with comments. Unlike `JSON.parse`, it refuses a repeated key and a number that it would round. */
export function parseJson(text: string, source: Source): Json {
  checkSize(text, source);
  const root: Json[] = [];
  const open: (Json[] | JsonObject)[] = [];
  let key = "";
  let line = 0;
  const add = (value: Json): void => {
    const parent = open.at(-1) ?? root;
    if (Array.isArray(parent)) parent.push(value);
    else parent[key] = value;
  };
  const begin = (value: Json[] | JsonObject): void => {
    add(value);
    checkDepth(open.push(value));
  };
  try {
    visit(text, {
      onObjectBegin: () => begin({}),
      onArrayBegin: () => begin([]),
      onObjectEnd: () => void open.pop(),
      onArrayEnd: () => void open.pop(),
      onObjectProperty(name, _offset, _length, startLine) {
        [key, line] = [name, startLine];
        checkKey(name, open.at(-1));
      },
      onLiteralValue(value, offset, length, startLine) {
        line = startLine;
        if (typeof value === "number") add(exactNumber(text.slice(offset, offset + length)));
        else add(typeof value === "string" ? exactText(value) : value);
      },
      // The text itself is left out of the message: it may be a password.
      onError(code, _offset, _length, startLine, column) {
        line = startLine;
        const problem = printParseErrorCode(code)
          .replace(/\B[A-Z]/g, " $&")
          .toLowerCase();
        throw new ParseError(
          `is not valid JSON: ${problem} at column ${column + 1}`,
          "Check its quotes and commas.",
        );
      },
    });
  } catch (error) {
    throw located(error, source, text, line);
  }
  return root[0] ?? null;
}

/**
 * Such a text is held to JSON's rules: YAML would read most of its mistakes as something else. One with YAML's
 * document markers or comments is YAML, though.
 */
export function looksLikeJson(text: string): boolean {
  const code = text.replace(/"(?:[^"\\\n]|\\.)*"?|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g, (part) =>
    part.startsWith('"') ? '""' : " ",
  );
  return /^\s*(?:\[\s*)?\{\s*["}]/.test(code) && !/#|^(?:---|\.\.\.)(?:\s|$)/m.test(code);
}
