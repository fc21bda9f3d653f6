import { Failure } from "../../base/errors.ts";
import { isObject } from "../../base/values.ts";
import { compareText } from "../../base/words.ts";
import type { Comparison, Path, Step } from "./parse.ts";

/** Each `..` or union can multiply the matches, so a short path could otherwise fill the memory. */
const mostMatches = 1_000_000;

/** Every match, in order. A missing field matches nothing; a wrong type or index is an error, as in kubectl. */
export function select(path: Path, root: unknown): unknown[] {
  return follow(path, [root]);
}

function follow(path: Path, start: unknown[]): unknown[] {
  let values = start;
  for (const step of path) {
    const inputs = values;
    values =
      step.type === "union"
        ? gather(step.paths, (branch) => follow(branch, inputs))
        : gather(inputs, (value) => take(step, value));
  }
  return values;
}

function gather<T>(inputs: T[], matchesOf: (input: T) => unknown[]): unknown[] {
  const all: unknown[] = [];
  for (const input of inputs) {
    for (const match of matchesOf(input)) all.push(match);
    if (all.length > mostMatches) throw cannotApply(`it matches more than ${mostMatches} values`);
  }
  return all;
}

function take(step: Exclude<Step, { type: "union" }>, value: unknown): unknown[] {
  if (step.type === "literal") return [step.value];
  if (value === null || value === undefined) return [];
  switch (step.type) {
    case "field":
      return isObject(value) && Object.hasOwn(value, step.name) && value[step.name] !== undefined
        ? [value[step.name]]
        : [];
    case "children":
      return childrenOf(value);
    case "descendants":
      return containersIn(value);
    case "index":
      return [itemAt(asList(value), step.index)];
    case "slice":
      return sliceOf(asList(value), step.start, step.end).filter((_, index) => index % step.stride === 0);
    case "filter":
      return asList(value).filter((item) => passes(step, item));
  }
}

/** By key, which is how kubectl prints an object. */
export function sortedEntries(object: object): [string, unknown][] {
  return Object.entries(object)
    .filter(([, value]) => value !== undefined)
    .sort(([a], [b]) => compareText(a, b));
}

function childrenOf(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  return isObject(value) ? sortedEntries(value).map(([, child]) => child) : [];
}

function containersIn(value: unknown): unknown[] {
  const children = childrenOf(value);
  return children.length === 0 ? [] : [value, ...gather(children, containersIn)];
}

function asList(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  throw cannotApply(`it takes ${isObject(value) ? "an object" : `a ${typeof value}`} for a list`);
}

function itemAt(list: unknown[], index: number): unknown {
  if (index >= list.length || index < -list.length) {
    throw cannotApply(`index ${index} is outside a list of ${list.length}`);
  }
  return list.at(index);
}

function sliceOf(list: unknown[], start = 0, end = list.length): unknown[] {
  const [from = 0, to = 0] = [start, end].map((bound) => (bound < 0 ? bound + list.length : bound));
  if (from !== to && (from < 0 || from > to || to > list.length)) {
    throw cannotApply(`slice ${start}:${end} is outside a list of ${list.length}`);
  }
  return list.slice(from, to);
}

function passes({ left, test }: Extract<Step, { type: "filter" }>, item: unknown): boolean {
  const lefts = select(left, item);
  if (test === undefined || lefts.length === 0) return lefts.length > 0;
  const rights = select(test.right, item);
  if (lefts.length > 1 || rights.length > 1) throw cannotApply("a filter compares several values at once");
  return rights.length > 0 && compare(lefts[0], test.comparison, rights[0]);
}

function compare(left: unknown, comparison: Comparison, right: unknown): boolean {
  if (typeof left !== typeof right || typeof left === "object") {
    throw cannotApply(`a filter compares ${typeNameOf(left)} with ${typeNameOf(right)}`);
  }
  if (comparison === "==" || comparison === "!=") return (left === right) === (comparison === "==");
  if (typeof left === "boolean") throw cannotApply("a filter puts booleans in order");
  const [a, b] = [left, right] as [string, string] | [number, number];
  return { "<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b }[comparison];
}

function typeNameOf(value: unknown): string {
  if (value === null) return "null";
  return isObject(value) ? "an object" : `a ${Array.isArray(value) ? "list" : typeof value}`;
}

function cannotApply(problem: string): Failure {
  return new Failure(`the JSONPath does not fit the data: ${problem}`, {
    advice: [{ say: "See the data with -o json. To a JSONPath, a list of objects is always under .items." }],
  });
}
