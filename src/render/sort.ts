import { Failure } from "../base/errors.ts";
import { select } from "./jsonpath/evaluate.ts";
import { parsePath } from "./jsonpath/parse.ts";

/** Missing values first, then numbers and quantities, then text. */
type Key = [rank: number, value: number | string];

const quantity = /^([-+]?(?:\d+(?:\.\d*)?|\.\d+))(?:([KMGTPE])i|([numkMGTPE]|[eE][-+]?\d{1,3}))?$/;
const powersOfTen: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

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
  if (typeof value !== "string") return [1, Number(value)];
  const amount = amountOf(value);
  return amount === undefined ? [2, value] : [1, amount];
}

/** The value of a Kubernetes quantity, such as `500m` or `10Gi`. */
function amountOf(text: string): number | undefined {
  const [, digits, binary, decimal] = quantity.exec(text) ?? [];
  if (digits === undefined) return undefined;
  if (binary) return Number(digits) * 1024 ** ("KMGTPE".indexOf(binary) + 1);
  return Number(decimal ? `${digits}e${powersOfTen[decimal] ?? decimal.slice(1)}` : digits);
}

function compareKeys([rankA, a]: Key, [rankB, b]: Key): number {
  return rankA - rankB || (a < b ? -1 : Number(a > b));
}

function cannotSort(source: string, problem: string): Failure {
  return new Failure(`cannot sort by ${source}: ${problem}`, {
    advice: [{ say: "See the fields with -o yaml." }],
  });
}
