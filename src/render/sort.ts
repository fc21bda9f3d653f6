import { Failure } from "../base/errors.ts";
import { select } from "./jsonpath/evaluate.ts";
import { parsePath } from "./jsonpath/parse.ts";

/** Missing values first, then numbers, then text. */
type Key = [rank: number, value: number | string];

/** Stable. Text sorts naturally, as in kubectl: `db-2` comes before `db-10`. */
export function sortByPath<Row>(rows: Row[], source: string, objectOf: (row: Row) => unknown): Row[] {
  const path = parsePath(source);
  const keyed = rows.map((row) => ({ row, key: keyOf(select(path, objectOf(row))[0], source) }));
  if (rows.length > 0 && keyed.every(({ key: [rank] }) => rank === 0)) {
    throw cannotSort(source, "no object has that field");
  }
  return keyed.sort((a, b) => compareKeys(a.key, b.key)).map(({ row }) => row);
}

function keyOf(value: unknown, source: string): Key {
  if (value === undefined || value === null) return [0, 0];
  if (typeof value === "object") throw cannotSort(source, "it is not a number or text");
  if (typeof value !== "string") return [1, Number(value)];
  // The length goes ahead of each number, and the control character puts numbers ahead of other text.
  return [
    2,
    value.replace(/0*(\d+)/g, (_, digits: string) => `\0${String.fromCharCode(digits.length)}${digits}`),
  ];
}

function compareKeys([rankA, a]: Key, [rankB, b]: Key): number {
  return rankA - rankB || (a < b ? -1 : Number(a > b));
}

function cannotSort(source: string, problem: string): Failure {
  return new Failure(`cannot sort by ${source}: ${problem}`, {
    advice: [{ say: "See the fields with -o yaml." }],
  });
}
