// Limits on JSON that a program wrote. They are checked on its bytes, since parsing takes 20 times their memory.

import { formatSize, mebibyte } from "./text-file.ts";

export const largestJson = 64 * mebibyte;
const mostValues = 4_000_000;
const deepestNesting = 64;

export interface JsonExtent {
  bytes: number;
  /** An empty list or object counts as two. */
  values: number;
  depth: number;
}

const [quote, comma, backslash] = [0x22, 0x2c, 0x5c];
const [openBracket, closeBracket, openBrace, closeBrace] = [0x5b, 0x5d, 0x7b, 0x7d];

export function measureJson(text: Uint8Array): JsonExtent {
  const { length } = text;
  let [values, level, depth] = [1, 0, 0];
  for (let index = 0; index < length; index++) {
    const byte = text[index];
    if (byte === quote) {
      for (index++; index < length && text[index] !== quote; index++) if (text[index] === backslash) index++;
    } else if (byte === comma) values++;
    else if (byte === closeBrace || byte === closeBracket) level--;
    else if (byte === openBrace || byte === openBracket) {
      values++;
      depth = Math.max(depth, ++level);
    }
  }
  return { bytes: length, values, depth };
}

/** The rest of a sentence about it; undefined within the limits. */
export function limitPassedBy({ bytes, values, depth }: JsonExtent): string | undefined {
  if (bytes > largestJson) return `is larger than the limit of ${formatSize(largestJson)}`;
  if (depth > deepestNesting) return `is nested deeper than the limit of ${deepestNesting} levels`;
  return values > mostValues ? `has more than the limit of ${mostValues} values` : undefined;
}
