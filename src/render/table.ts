import { type Fact, factLines } from "./facts.ts";
import type { Cell, Surface } from "./surface.ts";
import {
  type Extent,
  fits,
  type Layout,
  leastWidth,
  sideBySide,
  stacked,
  unwrapped,
} from "./table-layout.ts";
import { indent, type Measure, measureFor, painted, type SafeCell, safeCell } from "./text.ts";
import { wrap } from "./wrap.ts";

export interface Column<Row> {
  header: string;
  cell(row: Row): Cell;
  /** Shown only by `-o wide`. */
  wide?: boolean;
  /**
   * Runs of rows share its value, as plans share their class, so a cramped table states it once above them.
   * The run is named by the `title` column.
   */
  group?: "title" | "detail";
  /** The value for the run, where `cell` gives it only in the run's first row. */
  groupCell?(row: Row): Cell;
}

/** What `--watch` has printed so far, so that later rows line up with it. Start with an empty object. */
export interface Printed {
  extents?: Extent[];
  /** The columns under the last header. */
  shown?: string;
}

export interface TableOptions {
  headers?: boolean;
  printed?: Printed;
}

/** All that drawing a row takes. */
interface Frame {
  head: SafeCell[];
  layout: Layout;
  room: number;
  measure: Measure;
  surface: Surface;
}

const blank = safeCell("");
const beneathMargin = "    ";
/** With more lines than this beneath a row, blank lines part the rows. */
const mostLinesUnspaced = 2;

/**
 * In a pipe each row is one line. A table that is too wide for its terminal drops its empty columns and wraps
 * its prose; if it is still cramped, it groups its rows and moves its widest columns beneath them. Nothing is cut.
 */
export async function renderTable<Row>(
  columns: Column<Row>[],
  rows: Row[],
  surface: Surface,
  { headers = true, printed }: TableOptions = {},
): Promise<string> {
  const head = columns.map(({ header }) => safeCell({ text: header, tone: "strong" }));
  const body = rows.map((row) => columns.map((column) => safeCell(column.cell(row))));
  const all = headers ? [head, ...body] : body;
  const measure = await measureFor([head, ...body]);
  const room = surface.width ?? Number.POSITIVE_INFINITY;
  const extents = extentsOf(all, measure, surface.width !== undefined, printed?.extents);
  const frame: Frame = { head, layout: unwrapped(extents), room, measure, surface };

  if (!fits(frame.layout, room)) {
    // A column that is empty now may fill later in a watch.
    const filled = extents.filter(({ index }) => printed || body.some((row) => row[index]?.text));
    const layout = sideBySide(filled, room);
    if (layout === undefined && !printed && columns.some(({ group }) => group === "title")) {
      const plain = filled.filter(({ index }) => !columns[index]?.group);
      const inner = {
        ...frame,
        room: room - 2,
        layout: sideBySide(plain, room - 2) ?? stacked(plain, room - 2),
      };
      return renderGroups(columns, rows, body, inner, headers);
    }
    frame.layout = layout ?? stacked(filled, room);
  }

  const shown = frame.layout.grid.map(({ index }) => index).join();
  const needsHeader = headers && shown !== printed?.shown;
  if (printed) Object.assign(printed, { extents, shown });
  return renderRows(body, frame, needsHeader);
}

function extentsOf(rows: SafeCell[][], measure: Measure, mayWrap: boolean, earlier: Extent[] = []): Extent[] {
  const extents = earlier.map((extent) => ({ ...extent }));
  for (const row of rows) {
    row.forEach(({ text, tone }, index) => {
      extents[index] ??= { index, width: 0, least: 0, isStatus: false };
      const extent = extents[index];
      const width = measure(text);
      extent.isStatus ||= tone === "good" || tone === "pending" || tone === "bad";
      extent.width = Math.max(extent.width, width);
      if (mayWrap && width > extent.least) extent.least = Math.max(extent.least, leastWidth(text, measure));
    });
  }
  return extents;
}

function renderGroups<Row>(
  columns: Column<Row>[],
  rows: Row[],
  body: SafeCell[][],
  frame: Frame,
  headers: boolean,
): string {
  const { head, room, measure, surface } = frame;
  const runs: { heading: string; rows: SafeCell[][] }[] = [];
  rows.forEach((row, position) => {
    const cells = body[position] ?? [];
    const factsOf = (group: Column<Row>["group"]): Fact[] =>
      columns.flatMap((column, index) => {
        if (column.group !== group) return [];
        const value = column.groupCell ? safeCell(column.groupCell(row)) : (cells[index] ?? blank);
        return [{ header: head[index]?.text ?? "", value }];
      });
    const title = factsOf("title").map(({ value }) => painted(value.text, "strong", surface));
    const details = factLines(factsOf("detail"), room, measure, surface).map((line) => `  ${line}`);
    const heading = `${[...title, ...details].join("\n")}\n`;
    if (runs.at(-1)?.heading !== heading) runs.push({ heading, rows: [] });
    runs.at(-1)?.rows.push(cells);
  });
  return runs.map((run) => run.heading + indent(renderRows(run.rows, frame, headers))).join("\n");
}

function renderRows(rows: SafeCell[][], frame: Frame, withHeader: boolean): string {
  const { head, layout, room, measure, surface } = frame;
  if (layout.grid.length === 0) return "";
  let tallest = 0;
  const blocks = rows.map((row) => {
    if (layout.beneath.length === 0) return renderGridRow(row, frame);
    const facts = layout.beneath.map((index) => ({
      header: head[index]?.text ?? "",
      value: row[index] ?? blank,
    }));
    const lines = factLines(facts, room - beneathMargin.length, measure, surface);
    tallest = Math.max(tallest, lines.length);
    return renderGridRow(row, frame) + lines.map((line) => `${beneathMargin}${line}\n`).join("");
  });
  return (
    (withHeader ? renderGridRow(head, frame) : "") + blocks.join(tallest > mostLinesUnspaced ? "\n" : "")
  );
}

function renderGridRow(row: SafeCell[], { layout, measure, surface }: Frame): string {
  const cells = layout.grid.map(({ index, width }) => {
    const { text, tone } = row[index] ?? blank;
    return { lines: wrap(text, width, measure), tone, width };
  });
  const height = cells.reduce((most, { lines }) => Math.max(most, lines.length), 1);
  let rendered = "";
  for (let line = 0; line < height; line++) {
    let padding = 0;
    for (const { lines, tone, width } of cells) {
      const text = lines[line] ?? "";
      if (text !== "") {
        rendered += " ".repeat(padding) + painted(text, tone, surface);
        padding = 0;
      }
      padding += Math.max(0, width - measure(text)) + layout.gap;
    }
    rendered += "\n";
  }
  return rendered;
}
