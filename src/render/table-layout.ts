// How the columns of a table share the width of a terminal.

import type { Measure } from "./text.ts";
import { longestWord } from "./wrap.ts";

/** What one column needs. */
export interface Extent {
  index: number;
  /** Of its widest cell. */
  width: number;
  /** Below this, it cannot be wrapped or is hard to read. */
  least: number;
}

export interface Layout {
  /** The columns that stay side by side. */
  grid: { index: number; width: number }[];
  gap: number;
  /** The columns that go beneath each row. */
  beneath: number[];
}

const usualGap = 3;
const gaps = [usualGap, 2];
const narrowestProse = 30;
const tallestCell = 6;

export function leastWidth(text: string, measure: Measure): number {
  const width = measure(text);
  if (width <= narrowestProse) return width;
  return Math.max(narrowestProse, Math.ceil(width / tallestCell), longestWord(text, measure));
}

export function fits({ grid, gap }: Layout, room: number): boolean {
  return grid.reduce((total, { width }) => total + width + gap, -gap) <= room;
}

export function unwrapped(grid: Layout["grid"]): Layout {
  return { grid, gap: usualGap, beneath: [] };
}

/** Every column side by side, taking from the widest first. Undefined when that is too cramped to read. */
export function sideBySide(columns: Extent[], room: number): Layout | undefined {
  for (const gap of gaps) {
    for (let cap = room; cap > 0; cap--) {
      const grid = columns.map(({ index, width, least }, position) => ({
        index,
        // The first column names the row.
        width: position === 0 ? width : Math.max(least, Math.min(width, cap)),
      }));
      const layout = { grid, gap, beneath: [] };
      if (fits(layout, room)) return layout;
    }
  }
  return undefined;
}

/** Moves the widest columns beneath the row until the rest fit. The first always stays. */
export function stacked(columns: Extent[], room: number): Layout {
  const widestFirst = columns.slice(1).sort((a, b) => b.width - a.width || b.index - a.index);
  for (let moved = 0; ; moved++) {
    const gone = new Set(widestFirst.slice(0, moved));
    const grid = columns.filter((column) => !gone.has(column));
    const beneath = columns.filter((column) => gone.has(column)).map(({ index }) => index);
    const layout = gaps.map((gap) => ({ grid, gap, beneath })).find((each) => fits(each, room));
    if (layout) return layout;
    if (grid.length <= 1) return { grid, gap: usualGap, beneath };
  }
}
