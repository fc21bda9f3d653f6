import type { Json } from "../base/values.ts";
import { renderYaml } from "./data.ts";
import { escapeText } from "./escape.ts";
import type { Cell, Surface } from "./surface.ts";
import { renderTable } from "./table.ts";
import { indent, measureFor, painted, safeCell } from "./text.ts";
import { wrap, wrapLine } from "./wrap.ts";

export interface DetailTable {
  headers: string[];
  rows: Cell[][];
}

/** Its parts are printed in this order, indented when there is a title. Labels and titles get their colon here. */
export interface Section {
  title?: string;
  fields?: [string, Cell][];
  table?: DetailTable;
  /** Shown as YAML. */
  data?: Json;
  lines?: Cell[];
}

/** cli-table3 takes time quadratic in the rows. */
const mostBoxedRows = 100;
const narrowestValue = 30;

/** A description of one thing, or a preview of what is about to change. */
export async function renderDetails(sections: Section[], surface: Surface): Promise<string> {
  const rendered = await Promise.all(sections.map((section) => renderSection(section, surface)));
  return rendered.filter((text) => text !== "").join("\n");
}

async function renderSection({ title, ...parts }: Section, surface: Surface): Promise<string> {
  if (title === undefined) return renderParts(parts, surface);
  const body = await renderParts(parts, { ...surface, width: surface.width && surface.width - 2 });
  return `${surface.paint("strong", withColon(escapeText(title)))}\n${indent(body || "<none>\n")}`;
}

async function renderParts({ fields, table, data, lines = [] }: Section, surface: Surface): Promise<string> {
  return [
    fields === undefined ? "" : await renderFields(fields, surface),
    table === undefined || table.rows.length === 0 ? "" : await renderDetailTable(table, surface),
    data === undefined ? "" : await renderYaml(data),
    await renderLines(lines, surface),
  ].join("");
}

function isVerbatim(cell: Cell | undefined): boolean {
  return typeof cell === "object" && cell.verbatim === true;
}

async function renderLines(cells: Cell[], surface: Surface): Promise<string> {
  const { width } = surface;
  const lines = cells.map(safeCell);
  const measure = await measureFor(width === undefined ? [] : [lines]);
  return lines
    .flatMap(({ text, tone }, index) =>
      (width === undefined || isVerbatim(cells[index]) ? [text] : wrapLine(text, width, measure)).map(
        (line) => `${painted(line, tone, surface)}\n`,
      ),
    )
    .join("");
}

async function renderFields(fields: [string, Cell][], surface: Surface): Promise<string> {
  const rows = fields.map(([label, value]) => ({
    label: safeCell(withColon(label)),
    value: safeCell(value),
    verbatim: isVerbatim(value),
  }));
  const measure = await measureFor(rows.map(({ label, value }) => [label, value]));
  const margin = rows.reduce((most, { label }) => Math.max(most, measure(label.text)), 0) + 2;
  const width = surface.width ?? Number.POSITIVE_INFINITY;
  return rows
    .map(({ label, value, verbatim }) => {
      const wrapped = (room: number): string[] => (verbatim ? [value.text] : wrap(value.text, room, measure));
      const room = width - margin;
      const beside = wrapped(room);
      const isCramped = beside.length > 1 && room < narrowestValue;
      if (isCramped || beside.some((line) => measure(line) > room)) {
        const below = wrapped(width - 2).map((line) => `  ${painted(line, value.tone, surface)}\n`);
        return `${label.text}\n${below.join("")}`;
      }
      const lines = beside.map((line) => painted(line, value.tone, surface));
      const start = label.text + " ".repeat(margin - measure(label.text));
      return `${(start + lines.join(`\n${" ".repeat(margin)}`)).trimEnd()}\n`;
    })
    .join("");
}

/** Boxed where a person is looking and it fits. */
async function renderDetailTable(table: DetailTable, surface: Surface): Promise<string> {
  if (surface.width !== undefined && table.rows.length <= mostBoxedRows) {
    const boxed = await renderBox(table, surface);
    if (boxed.indexOf("\n") <= surface.width) return boxed;
  }
  const columns = table.headers.map((header, index) => ({ header, cell: (row: Cell[]) => row[index] ?? "" }));
  return renderTable(columns, table.rows, surface);
}

async function renderBox({ headers, rows }: DetailTable, surface: Surface): Promise<string> {
  const { default: Table } = await import("cli-table3");
  const head = headers.map((header) => surface.paint("strong", escapeText(header)));
  const box = new Table({ head, style: { head: [], border: [], compact: true } });
  for (const row of rows) box.push(row.map(safeCell).map(({ text, tone }) => painted(text, tone, surface)));
  return `${box.toString()}\n`;
}

function withColon(label: string): string {
  return label === "" || /[:.?]$/.test(label) ? label : `${label}:`;
}

/** Leaves out the fields that have nothing to say. */
export function filled(fields: [string, Cell | undefined][]): [string, Cell][] {
  return fields.filter((field): field is [string, Cell] => Boolean(field[1]));
}
