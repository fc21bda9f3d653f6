// Parameters, and what a schema asks of them, in words.

import { type Json, objectsAt } from "../../base/values.ts";
import { excerpt } from "../../base/words.ts";
import { allowedValues, expand, jsonTypesOf, type Shape } from "./schema.ts";
import { mask } from "./secrets.ts";

const mostListed = 30;

export function some(items: string[]): string {
  const shown = items
    .slice(0, mostListed)
    .map((item) => excerpt(item))
    .join(", ");
  return items.length > mostListed ? `${shown} and ${items.length - mostListed} more` : shown;
}

export function oneOf(values: Json[]): string {
  const distinct = [...new Set(values.map((value) => JSON.stringify(value)))];
  return distinct.length === 1 ? some(distinct) : `one of ${some(distinct)}`;
}

export function ofType(types: string[]): string {
  return types
    .map((type) => (type === "null" ? type : `${/^[aeiou]/.test(type) ? "an" : "a"} ${excerpt(type)}`))
    .join(" or ");
}

/** What a value of this shape may be, as far as a few words can say. */
export function expectation(shape: Shape): string {
  const values = allowedValues(shape);
  if (values.length === 0) return ofType(jsonTypesOf(shape));
  // Beside the branches that list values, a choice may have some that take any value of a type.
  const open = shape.parts
    .flatMap((part) => [...objectsAt(part, "oneOf"), ...objectsAt(part, "anyOf")])
    .map((branch) => ({ ...shape, parts: expand(shape.root, [branch], ["allOf", "anyOf", "oneOf"]) }))
    .filter((branch) => allowedValues(branch).length === 0);
  const others = ofType([...new Set(open.flatMap(jsonTypesOf))]);
  return others ? `${oneOf(values)}, or ${others}` : oneOf(values);
}

/** A value in a difference or an origin. */
export function formatValue(value: Json | undefined): string {
  if (value === mask) return mask;
  return value === undefined ? "nothing" : excerpt(JSON.stringify(value), 200);
}
