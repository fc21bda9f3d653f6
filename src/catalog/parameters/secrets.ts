// Parameters that a schema marks `format: password` or `writeOnly`.

import { distinctBy } from "../../base/group-by.ts";
import { isObject, type Json, type JsonObject, objectAt, objectsAt, textAt } from "../../base/values.ts";
import { depthLimit } from "../documents.ts";
import type { Difference } from "./compare.ts";
import { entriesOf, entryAt } from "./merge.ts";
import { reachableFrom, referent, type Shape } from "./schema.ts";

/** What is shown in place of a secret value. */
export const mask = "<secret>";

/** Each leads through objects only: a list that holds a secret is secret as a whole. */
export type SecretPaths = string[][];

export function isMarkedSecret(part: JsonObject): boolean {
  return part.format === "password" || part.writeOnly === true;
}

/** Whether a value of this shape is a secret, or may hold one. */
function holdsSecret({ root, parts }: Shape): boolean {
  return [...reachableFrom(root, parts)].some(isMarkedSecret);
}

const schemasSeen = new WeakMap<JsonObject, boolean>();

function marksAny(root: JsonObject): boolean {
  const marks = schemasSeen.get(root) ?? holdsSecret({ root, parts: [root] });
  schemasSeen.set(root, marks);
  return marks;
}

/** Every part that may apply to the same value as these. In doubt, a value is hidden. */
function applying(root: JsonObject, starts: (Json | undefined)[]): JsonObject[] {
  const parts = new Set(starts.filter(isObject));
  for (const part of parts) {
    const dependents = ["dependencies", "dependentSchemas"].flatMap((keyword) =>
      Object.values(objectAt(part, keyword) ?? {}),
    );
    const branches = ["allOf", "anyOf", "oneOf"].flatMap((keyword) => objectsAt(part, keyword));
    const target = referent(root, textAt(part, "$ref") ?? "");
    for (const next of [target, part.then, part.else, ...branches, ...dependents])
      if (isObject(next)) parts.add(next);
  }
  return [...parts];
}

/** Patterns are not run here, so any of them may be the one for a name that is not declared. */
function forProperty(part: JsonObject, name: string): (Json | undefined)[] {
  const declared = entryAt(part, ["properties", name]);
  if (declared !== undefined) return [declared];
  return [part.additionalProperties, ...Object.values(objectAt(part, "patternProperties") ?? {})];
}

function pathsUnder(
  root: JsonObject,
  starts: (Json | undefined)[],
  value: Json,
  path: string[],
): SecretPaths {
  const parts = applying(root, starts);
  if (parts.length === 0) return [];
  if (path.length > 0 && parts.some(isMarkedSecret)) return [path];
  if (!isObject(value) || path.length >= depthLimit) return holdsSecret({ root, parts }) ? [path] : [];
  return entriesOf(value).flatMap(([name, inner]) =>
    pathsUnder(
      root,
      parts.flatMap((part) => forProperty(part, name)),
      inner,
      [...path, name],
    ),
  );
}

/** Where these values are secret, by any of the schemas. */
export function secretPaths(
  values: JsonObject | undefined,
  schemas: (JsonObject | undefined)[],
): SecretPaths {
  return distinctPaths(
    schemas.flatMap((root) => (root && values && marksAny(root) ? pathsUnder(root, [root], values, []) : [])),
  );
}

export function distinctPaths(paths: SecretPaths): SecretPaths {
  return distinctBy(paths, (path) => JSON.stringify(path));
}

/** The parameters that the paths lead into. A Secret can supply only whole ones. */
export function topNames(paths: SecretPaths): string[] {
  return [...new Set(paths.flatMap((path) => path.slice(0, 1)))];
}

/** Tells whether a path is one of these, or leads into one. */
export function matcherFor(paths: SecretPaths): (path: string[]) => boolean {
  const keys = new Set(paths.map((path) => JSON.stringify(path)));
  return (path) => path.some((_, index) => keys.has(JSON.stringify(path.slice(0, index + 1))));
}

function maskAt(value: Json, path: string[], isSecret: (path: string[]) => boolean): Json {
  if (isSecret(path)) return mask;
  if (!isObject(value) || path.length > depthLimit) return value;
  return Object.fromEntries(
    entriesOf(value).map(([name, inner]) => [name, maskAt(inner, [...path, name], isSecret)]),
  );
}

export function maskValues(values: JsonObject, paths: SecretPaths): JsonObject {
  return paths.length === 0 ? values : (maskAt(values, [], matcherFor(paths)) as JsonObject);
}

/** For differences between two specs. The paths lead into the spec. */
export function maskDifferences(found: Difference[], paths: SecretPaths): Difference[] {
  const isSecret = matcherFor(paths);
  return found.map((difference) => {
    const masked = (value: Json | undefined): Json | undefined =>
      value === undefined ? undefined : maskAt(value, difference.path, isSecret);
    return { ...difference, present: masked(difference.present), wanted: masked(difference.wanted) };
  });
}
