import type { Json } from "../../base/values.ts";
import { excerpt } from "../../base/words.ts";
import { ParseError } from "./source.ts";

const decimal = /^[-+]?(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([-+]?\d+))?$/;
const loneSurrogate = /\p{Surrogate}/u;

/** The same for every way of writing one number: `1500`, `1.5e3` and `1500.0`. The sign is left out. */
function canonical(text: string): string | undefined {
  const [, whole, fraction = "", exponent = "0"] = decimal.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const digits = whole + fraction;
  const start = digits.search(/[1-9]/);
  if (start === -1) return "0";
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return `${digits.slice(start, end)}e${Number(exponent) + whole.length - end}`;
}

/**
 * Operators hold each number as a 64-bit float, as JavaScript does, and write out the shortest decimal that
 * names it. So a number arrives intact exactly when it survives that round trip here.
 */
export function exactNumber(text: string): number {
  const number = Number(text);
  if (Number.isFinite(number) && canonical(String(number)) === canonical(text)) return number + 0;
  throw new ParseError(
    `has the number ${excerpt(text)}, which would not reach the broker exactly`,
    "Give it as a string, or with at most 15 significant digits.",
  );
}

/** The API server would put U+FFFD in the place of half a surrogate pair. */
export function exactText(text: string): string {
  if (loneSurrogate.test(text))
    throw new ParseError("has an escape that is only half of a Unicode character");
  return text;
}

/** Checks a key against those that its object already has. */
export function checkKey(key: string, object: object = {}): void {
  exactText(key);
  if (key === "__proto__") throw new ParseError('has the key "__proto__", which is not accepted');
  if (Object.hasOwn(object, key)) throw repeatedKey(key);
}

export function repeatedKey(key: string): ParseError {
  return new ParseError(`has the key "${excerpt(key)}" twice`, "Remove one of them.");
}

const nulls = /^(?:|~|null|Null|NULL)$/;
const trues = /^(?:true|True|TRUE)$/;
const falses = /^(?:false|False|FALSE)$/;
const oldTrues = /^(?:y|Y|yes|Yes|YES|on|On|ON)$/;
const oldFalses = /^(?:n|N|no|No|NO|off|Off|OFF)$/;
const otherBase = /^([-+]?)(0x[\da-fA-F]+|0o[0-7]+|0b[01]+)$/;
const notFinite = /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/;

function ambiguous(text: string, readings: string, otherwise: string): ParseError {
  const shown = excerpt(text);
  return new ParseError(
    `has ${shown}, which could be ${readings}`,
    `Write "${shown}" in quotes, or ${otherwise}.`,
  );
}

function plainNumber(text: string): number | undefined {
  const [, sign, digits] = otherBase.exec(text) ?? [];
  if (digits !== undefined) return exactNumber(digits.length > 1100 ? text : `${sign}${BigInt(digits)}`);
  if (/^[-+]?0\d+$/.test(text)) throw ambiguous(text, "text, decimal or octal", "drop the leading zero");
  return decimal.test(text) || notFinite.test(text) ? exactNumber(text) : undefined;
}

/** The value of an unquoted YAML scalar. Where YAML 1.1 (kubectl's) and 1.2 disagree, we do not guess. */
export function plainScalar(text: string, isManifest: boolean): Json {
  if (nulls.test(text)) return null;
  if (trues.test(text) || falses.test(text)) return trues.test(text);
  if (oldTrues.test(text) || oldFalses.test(text)) {
    if (isManifest) return oldTrues.test(text);
    throw ambiguous(text, "text or a boolean", `write ${oldTrues.test(text)}`);
  }
  if (!/^[-+.\d]/.test(text)) return exactText(text);
  const number = plainNumber(text.replaceAll("_", ""));
  if (number === undefined) return exactText(text);
  if (text.includes("_") && !isManifest) throw ambiguous(text, "text or a number", "drop the underscores");
  return number;
}
