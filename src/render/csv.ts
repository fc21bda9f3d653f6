import { escapeText } from "./escape.ts";

export type CsvValue = string | number | undefined;

export function renderCsv(rows: CsvValue[][]): string {
  return rows.map((row) => `${row.map(csvCell).join(",")}\n`).join("");
}

/** A spreadsheet runs a cell that starts like a formula, and in many locales a semicolon starts a cell. */
function csvCell(value: CsvValue): string {
  if (typeof value !== "string") return String(value ?? "");
  const text = escapeText(value).replace(/(^|;)(?=[\s"]{0,64}[=+\-@＝＋－＠]|[\s"]{65})/g, "$1'");
  return /[",;]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
