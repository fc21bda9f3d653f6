import type { Json } from "../../base/values.ts";
import { excerpt } from "../../base/words.ts";
import { checkKey, exactNumber, exactText } from "./scalars.ts";
import { checkDepth, checkSize, Flaw, located, type Source } from "./source.ts";

const blank = /\s*/y;
const comment = /(?:\/\/|#).*|\/\*[\s\S]*?\*\//y;
const string = /"[^"\\]*(?:\\.[^"\\]*)*"/y;
const number = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?/y;
const word = /true|false|null/y;

interface Cursor {
  text: string;
  at: number;
}

function take(cursor: Cursor, pattern: RegExp): string | undefined {
  pattern.lastIndex = cursor.at;
  const token = pattern.exec(cursor.text)?.[0];
  cursor.at += token?.length ?? 0;
  return token;
}

function skipBlanks(cursor: Cursor): void {
  do take(cursor, blank);
  while (take(cursor, comment) !== undefined);
}

function takeMark(cursor: Cursor, mark: string): boolean {
  skipBlanks(cursor);
  const isThere = cursor.text[cursor.at] === mark;
  if (isThere) cursor.at++;
  return isThere;
}

function expected(what: string, { text, at }: Cursor): Flaw {
  // One character is enough to find the place, and too little to give a password away.
  const [character] = text.slice(at, at + 2);
  const found = character === undefined ? "the end" : `'${excerpt(character)}'`;
  return new Flaw(`is not valid JSON: expected ${what} but found ${found}`, "Check its quotes and commas.");
}

function readString(cursor: Cursor, what: string): string {
  skipBlanks(cursor);
  if (cursor.text[cursor.at] !== '"') throw expected(what, cursor);
  let text: string;
  try {
    text = JSON.parse(take(cursor, string) ?? "") as string;
  } catch {
    throw new Flaw("is not valid JSON: a string is not closed on its line, or has a wrong escape");
  }
  return exactText(text);
}

function readItems(cursor: Cursor, closer: string, readItem: () => void): void {
  if (takeMark(cursor, closer)) return;
  do readItem();
  while (takeMark(cursor, ","));
  if (!takeMark(cursor, closer)) throw expected(`',' or '${closer}'`, cursor);
}

function readValue(cursor: Cursor, depth: number): Json {
  if (takeMark(cursor, "[")) {
    checkDepth(depth + 1);
    const items: Json[] = [];
    readItems(cursor, "]", () => items.push(readValue(cursor, depth + 1)));
    return items;
  }
  if (takeMark(cursor, "{")) {
    checkDepth(depth + 1);
    const entries = new Map<string, Json>();
    readItems(cursor, "}", () => {
      const key = readString(cursor, "a key in double quotes");
      checkKey(key, entries);
      if (!takeMark(cursor, ":")) throw expected("':'", cursor);
      entries.set(key, readValue(cursor, depth + 1));
    });
    return Object.fromEntries(entries);
  }
  const digits = take(cursor, number);
  if (digits !== undefined) return exactNumber(digits);
  const literal = take(cursor, word);
  return literal === undefined ? readString(cursor, "a value") : (JSON.parse(literal) as Json);
}

/** JSON, with comments. Unlike `JSON.parse`, it refuses a repeated key and a number that it would round. */
export function parseJson(text: string, source: Source): Json {
  checkSize(text, source);
  const cursor = { text, at: 0 };
  try {
    const value = readValue(cursor, 0);
    skipBlanks(cursor);
    if (cursor.at < text.length) throw expected("the end", cursor);
    return value;
  } catch (error) {
    throw located(error, source, text, cursor.at);
  }
}

/** Such a text is held to JSON's rules: YAML would read most of its mistakes as something else. */
export function looksLikeJson(text: string): boolean {
  const cursor = { text, at: 0 };
  takeMark(cursor, "[");
  if (!takeMark(cursor, "{") || /^(?:---|\.\.\.)(?:\s|$)/m.test(text)) return false;
  return takeMark(cursor, '"') || takeMark(cursor, "}");
}
