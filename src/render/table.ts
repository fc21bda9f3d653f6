import type { Cell, Surface } from "./surface.ts";
import { type Measure, measureFor, painted, type SafeCell, safeCell, wrap } from "./text.ts";

export interface Column<Row> {
  header: string;
  cell(row: Row): Cell;
  /** Shown only by `-o wide`. */
  wide?: boolean;
}

export interface TableOptions {
  headers?: boolean;
  /** The width of each column so far. It is updated, so that rows printed later line up with these. */
  widths?: number[];
}

interface Layout {
  widths: number[];
  gap: number;
}

const usualGap = 3;
const narrowestGap = 2;
const narrowestProse = 12;

/** On a terminal, prose wraps to fit. Nothing is ever cut, and in a pipe each row is one line. */
export async function renderTable<Row>(
  columns: Column<Row>[],
  rows: Row[],
  surface: Surface,
  { headers = true, widths = [] }: TableOptions = {},
): Promise<string> {
  const grid = rows.map((row) => columns.map((column) => safeCell(column.cell(row))));
  if (headers) grid.unshift(columns.map(({ header }) => safeCell({ text: header, tone: "strong" })));
  const measure = await measureFor(grid);
  const natural = widest(grid, widths, measure);
  const layout = layOut(natural, surface.width ?? Number.POSITIVE_INFINITY, () => leastWidths(grid, measure));
  widths.splice(0, widths.length, ...layout.widths);

  const lines =
    layout.widths === natural ? grid : grid.flatMap((row) => wrapRow(row, layout.widths, measure));
  return lines.map((line) => renderLine(line, layout, measure, surface)).join("");
}

function widest(grid: SafeCell[][], atLeast: number[], measure: Measure): number[] {
  const widths = [...atLeast];
  for (const row of grid) {
    row.forEach(({ text }, index) => {
      widths[index] = Math.max(widths[index] ?? 0, measure(text));
    });
  }
  return widths;
}

/** A column is never narrower than its longest word. */
function leastWidths(grid: SafeCell[][], measure: Measure): number[] {
  return widest(grid, [], (text) =>
    text
      .split(" ")
      .reduce((most, word) => Math.max(most, measure(word)), Math.min(measure(text), narrowestProse)),
  );
}

/** Takes from the widest columns first, then from the gaps. A table that cannot fit is left as it is. */
function layOut(natural: number[], room: number, findLeast: () => number[]): Layout {
  const fits = ({ widths, gap }: Layout): boolean => sum(widths) + gap * (widths.length - 1) <= room;
  const untouched = { widths: natural, gap: usualGap };
  if (fits(untouched)) return untouched;
  const least = findLeast();
  for (const gap of [usualGap, narrowestGap]) {
    for (let cap = room; cap > 0; cap--) {
      const widths = natural.map((width, index) => Math.max(least[index] ?? 0, Math.min(width, cap)));
      if (fits({ widths, gap })) return { widths, gap };
    }
  }
  return untouched;
}

function wrapRow(row: SafeCell[], widths: number[], measure: Measure): SafeCell[][] {
  const cells = row.map(({ text }, index) => wrap(text, widths[index] ?? 0, measure));
  const height = Math.max(1, ...cells.map((lines) => lines.length));
  return Array.from({ length: height }, (_, line) =>
    row.map(({ tone }, index) => ({ text: cells[index]?.[line] ?? "", tone })),
  );
}

function renderLine(cells: SafeCell[], { widths, gap }: Layout, measure: Measure, surface: Surface): string {
  let line = "";
  let padding = 0;
  cells.forEach(({ text, tone }, index) => {
    if (text !== "") {
      line += " ".repeat(padding) + painted(text, tone, surface);
      padding = 0;
    }
    padding += Math.max(0, (widths[index] ?? 0) - measure(text)) + gap;
  });
  return `${line}\n`;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
