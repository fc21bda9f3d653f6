// Reads what a JSON Schema says of single properties. The schema is a broker's, so nothing is expected of it.

import { unescape as unescapeUrl } from "node:querystring";
import { isObject, type Json, type JsonObject, objectAt, textAt, textsAt } from "../../base/values.ts";
import { entryAt, keysOf } from "./merge.ts";

/** The parts of a schema that speak of one value. */
export interface Shape {
  root: JsonObject;
  parts: JsonObject[];
}

/** Undefined for a reference that leads nowhere, or out of this schema. */
export function referent(root: JsonObject, reference: string): Json | undefined {
  if (reference !== "#" && !reference.startsWith("#/")) return undefined;
  return keysOf(unescapeUrl(reference)).reduce<Json | undefined>(
    (value, key) => (Array.isArray(value) ? value[Number(key)] : entryAt(value, [key])),
    root,
  );
}

/** Many properties may share one huge definition, and each is read on its own. */
export const mostParts = 1000;

/** Each part once, however the references loop, and `mostParts` at most. */
export function expand(root: JsonObject, starts: (Json | undefined)[], combiners: string[]): JsonObject[] {
  const parts = new Set(starts.filter(isObject));
  for (const part of parts) {
    const branches = combiners.map((keyword) => part[keyword]).filter(Array.isArray);
    const target = referent(root, textAt(part, "$ref") ?? "");
    for (const next of [target, ...branches.flatMap((list) => list.slice(0, mostParts))]) {
      if (parts.size >= mostParts) return [...parts];
      if (isObject(next)) parts.add(next);
    }
  }
  return [...parts];
}

function shapeFrom(root: JsonObject, starts: (Json | undefined)[]): Shape {
  return { root, parts: expand(root, starts, ["allOf", "anyOf", "oneOf"]) };
}

export function shapeOf(schema: JsonObject | undefined): Shape {
  return shapeFrom(schema ?? {}, [schema]);
}

export function declares({ parts }: Shape, name: string): boolean {
  return parts.some((part) => entryAt(part, ["properties", name]) !== undefined);
}

export function propertyNames({ parts }: Shape): string[] {
  return [
    ...new Set(parts.flatMap(({ properties }) => (isObject(properties) ? Object.keys(properties) : []))),
  ];
}

/** `patternProperties` is not followed: a broker's pattern runs only where it can be stopped. */
export function propertyOf(shape: Shape, name: string): Shape {
  const isDeclared = declares(shape, name);
  return shapeFrom(
    shape.root,
    shape.parts.map((part) => {
      if (isDeclared) return entryAt(part, ["properties", name]);
      return part.patternProperties === undefined ? part.additionalProperties : undefined;
    }),
  );
}

export function itemOf({ root, parts }: Shape): Shape {
  return shapeFrom(
    root,
    parts.map((part) => part.items),
  );
}

export function allowedValues({ parts }: Shape): Json[] {
  return parts.flatMap((part) => {
    if (part.const !== undefined) return [part.const];
    return Array.isArray(part.enum) ? part.enum : [];
  });
}

/** The types that it names, or else those of the values that it lists. Empty when it says neither. */
export function jsonTypesOf(shape: Shape): string[] {
  const named = shape.parts.flatMap((part) => textAt(part, "type") ?? textsAt(part, "type"));
  return [...new Set(named.length > 0 ? named : allowedValues(shape).map(jsonTypeOf))];
}

export function jsonTypeOf(value: Json): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

export function descriptionOf({ parts }: Shape): string | undefined {
  return parts.map((part) => textAt(part, "description") ?? textAt(part, "title")).find(Boolean);
}

/** The names that are required whatever else is given. */
export function requiredNames(schema: JsonObject): string[] {
  return [...new Set(expand(schema, [schema], ["allOf"]).flatMap((part) => textsAt(part, "required")))];
}

const holdsSchemas = [
  ...["allOf", "anyOf", "oneOf", "not", "if", "then", "else"],
  ...["items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"],
  ...["additionalProperties", "unevaluatedProperties", "propertyNames"],
];
const namesSchemas = ["properties", "patternProperties", "dependencies", "dependentSchemas"];

/** These, and every schema that they hold or refer to, at any depth. Each once. */
export function reachableFrom(root: JsonObject, starts: JsonObject[]): Set<JsonObject> {
  const found = new Set(starts);
  for (const part of found) {
    const inner = [
      referent(root, textAt(part, "$ref") ?? ""),
      ...holdsSchemas.flatMap((keyword) => part[keyword]),
      ...namesSchemas.flatMap((keyword) => Object.values(objectAt(part, keyword) ?? {})),
    ];
    for (const each of inner) if (isObject(each)) found.add(each);
  }
  return found;
}

/** Whether a keyword only describes a value, and asks nothing of it. */
export function isAnnotation(keyword: string): boolean {
  return /^(?:title|description|default|examples|deprecated|format|readOnly|writeOnly|\$comment|x-.*)$/.test(
    keyword,
  );
}
