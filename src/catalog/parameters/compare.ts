import { isObject, type Json, type JsonObject } from "../../base/values.ts";
import { entryAt } from "./merge.ts";

export interface Difference {
  path: string[];
  /** Undefined where there is nothing. */
  present: Json | undefined;
  wanted: Json | undefined;
}

/** Objects are compared key by key, in any order; an array differs as a whole. */
export function differences(
  present: Json | undefined,
  wanted: Json | undefined,
  path: string[] = [],
): Difference[] {
  if (isObject(present) && isObject(wanted)) {
    return keysOfEither(present, wanted).flatMap((key) =>
      differences(entryAt(present, [key]), entryAt(wanted, [key]), [...path, key]),
    );
  }
  return isEqual(present, wanted) ? [] : [{ path, present, wanted }];
}

export function isEqual(left: Json | undefined, right: Json | undefined): boolean {
  if (isObject(left) && isObject(right))
    return keysOfEither(left, right).every((key) => isEqual(entryAt(left, [key]), entryAt(right, [key])));
  if (Array.isArray(left) && Array.isArray(right))
    return left.length === right.length && left.every((item, index) => isEqual(item, right[index]));
  return left === right;
}

function keysOfEither(one: JsonObject, other: JsonObject): string[] {
  return [...new Set([...Object.keys(one), ...Object.keys(other)])];
}
