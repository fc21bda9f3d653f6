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
  /** It says how things stand, which is what the eye runs down a table for. */
  isStatus: boolean;
}

export interface Layout {
  /** The columns that stay side by side. */
  grid: { index: number; width: number }[];
  gap: number;
  /** The columns that go beneath each row. */
  beneath: number[];
}

const usualGap = 3;
const narrowestGap = 2;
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
  for (const gap of [usualGap, narrowestGap]) {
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

/** Keeps the first column, then statuses, then as many as fit from the narrowest up. The rest go beneath the row. */
export function stacked(columns: Extent[], room: number): Layout {
  const kept = new Set(columns.slice(0, 1));
  const claims = columns
    .slice(1)
    .sort((a, b) => Number(b.isStatus) - Number(a.isStatus) || a.width - b.width);
  for (const column of claims) {
    if (fits({ grid: [...kept, column], gap: narrowestGap, beneath: [] }, room)) kept.add(column);
  }
  const layout = {
    grid: columns.filter((column) => kept.has(column)),
    gap: usualGap,
    beneath: columns.filter((column) => !kept.has(column)).map(({ index }) => index),
  };
  return fits(layout, room) ? layout : { ...layout, gap: narrowestGap };
}
