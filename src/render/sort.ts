import { Failure } from "../base/errors.ts";
import { select } from "./jsonpath/evaluate.ts";
import { parsePath } from "./jsonpath/parse.ts";

/** Missing values first, then numbers, then text. */
type Key = [rank: number, value: number | string];

/** Stable, and the same in every locale. */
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
  return typeof value === "string" ? [2, value] : [1, Number(value)];
}

function compareKeys([rankA, a]: Key, [rankB, b]: Key): number {
  return rankA - rankB || (a < b ? -1 : Number(a > b));
}

function cannotSort(source: string, problem: string): Failure {
  return new Failure(`cannot sort by ${source}: ${problem}`, {
    advice: [{ say: "See the fields with -o yaml." }],
  });
}
