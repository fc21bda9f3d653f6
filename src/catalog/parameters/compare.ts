import { isObject, type Json } from "../../base/values.ts";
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
    return [...new Set([...Object.keys(present), ...Object.keys(wanted)])].flatMap((key) =>
      differences(entryAt(present, [key]), entryAt(wanted, [key]), [...path, key]),
    );
  }
  const isSame =
    Array.isArray(present) && Array.isArray(wanted)
      ? present.length === wanted.length && present.every((item, index) => isEqual(item, wanted[index]))
      : present === wanted;
  return isSame ? [] : [{ path, present, wanted }];
}

export function isEqual(left: Json | undefined, right: Json | undefined): boolean {
  return differences(left, right).length === 0;
}
