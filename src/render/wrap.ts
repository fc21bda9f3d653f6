// Where a line may break. What a user would copy, such as a name or a command, stays on one line.

import type { Measure } from "./text.ts";

/** A command that ends the text, a span in backticks, or a word. */
const unbreakable = /(?<=^|: )(?:svcat|kubectl|kubectl-svcat|helm|curl) .*|[^ `]*`[^`]{1,200}`[^ ]*|[^ ]+/g;
/** After a list's comma, and between the characters of scripts that use no spaces. */
const lastResort =
  /(?<=,)|(?<=[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}、。，])(?=[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}])/u;

export function longestWord(text: string, measure: Measure): number {
  return (text.match(unbreakable) ?? []).reduce((most, word) => Math.max(most, measure(word)), 0);
}

/** A word that is longer than the width, and no list, has a line to itself. */
export function wrap(text: string, width: number, measure: Measure): string[] {
  if (measure(text) <= width) return [text];
  const lines: string[] = [];
  let used = Number.POSITIVE_INFINITY;
  for (const word of text.match(unbreakable) ?? []) {
    const pieces = measure(word) > width && !/[ "=]|:\/\//.test(word) ? word.split(lastResort) : [word];
    pieces.forEach((piece, index) => {
      const space = index === 0 ? " " : "";
      const size = measure(piece);
      if (used + space.length + size <= width) {
        lines[lines.length - 1] += space + piece;
        used += space.length + size;
      } else {
        lines.push(piece);
        used = size;
      }
    });
  }
  return lines;
}

/**
 * Wraps a sentence or a branch of a tree under its own margin. Any other line is left whole:
 * a command starts with a program's name, and never with a capitalised word.
 */
export function wrapLine(line: string, width: number, measure: Measure): string[] {
  const margin = /^[ │├└─]*/.exec(line)?.[0] ?? "";
  const text = line.slice(margin.length);
  if (!/^[A-Z][A-Za-z']*[:,]? /.test(text) && !margin.includes("─")) return [line];
  if (margin.length + measure(text) <= width) return [line];
  const under = `${margin.replace("├", "│").replace(/[└─]/g, " ")}  `;
  return wrap(text, width - under.length, measure).map(
    (part, index) => (index === 0 ? margin : under) + part,
  );
}
