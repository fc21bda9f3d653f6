import { escapeText } from "./escape.ts";
import type { Cell, Surface, Tone } from "./surface.ts";

/** The number of terminal columns that a line takes. */
export type Measure = (text: string) => number;

/** A cell whose text has been escaped. */
export interface SafeCell {
  text: string;
  tone: Tone | undefined;
}

export function safeCell(cell: Cell): SafeCell {
  return typeof cell === "string"
    ? { text: escapeText(cell), tone: undefined }
    : { text: escapeText(cell.text), tone: cell.tone };
}

export function painted(text: string, tone: Tone | undefined, surface: Surface): string {
  return tone === undefined || text === "" ? text : surface.paint(tone, text);
}

/** ASCII, Latin letters and the usual punctuation and currency signs: one column each. */
const narrow = /^[ -~\u00a0-\u00ac\u00ae-\u024f\u2010-\u2027\u20a0-\u20bf]*$/;

/** Node 20 takes quadratic time to split a text into characters, so one wider than any screen is measured in pieces. */
const piece = /.{1,500}/gsu;

/** The Unicode tables are slow to load, so they are loaded only for text that needs them. */
export async function measureFor(rows: SafeCell[][]): Promise<Measure> {
  if (rows.every((row) => row.every(({ text }) => narrow.test(text)))) return (text) => text.length;
  const { default: stringWidth } = await import("string-width");
  return (text) =>
    narrow.test(text)
      ? text.length
      : (text.match(piece) ?? []).reduce((sum, each) => sum + stringWidth(each), 0);
}

export function indent(rendered: string): string {
  return rendered.replace(/^(?=.)/gm, "  ");
}
