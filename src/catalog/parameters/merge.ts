import { isObject, type Json, type JsonObject } from "../../base/values.ts";

export interface Layer {
  /** For people: "class mysql", "--param". */
  from: string;
  values: JsonObject;
}

/** Where one value of a merge came from. An array or an empty object is one value. */
export interface Origin {
  path: string[];
  /** Undefined for what a Secret supplies, and for a secret that is not to be shown. */
  value: Json | undefined;
  from: string;
}

export interface Merged {
  values: JsonObject;
  origins: Origin[];
}

/** Parameter names are the broker's and the user's, and `constructor` is as good a name as any. */
export function entryAt(root: Json | undefined, path: string[]): Json | undefined {
  let value = root;
  for (const key of path) value = isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return value;
}

/** The keys of a JSON Pointer. */
export function keysOf(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

export function entriesOf(object: JsonObject): [string, Json][] {
  return Object.entries(object).filter((entry): entry is [string, Json] => entry[1] !== undefined);
}

/** The object that holds only this value, at this path. */
export function nest(path: string[], value: Json): JsonObject {
  return path.reduceRight<Json>((inner, key) => Object.fromEntries([[key, inner]]), value) as JsonObject;
}

export function withoutNames(object: JsonObject, names: Iterable<string>): JsonObject {
  const dropped = new Set(names);
  return Object.fromEntries(entriesOf(object).filter(([name]) => !dropped.has(name)));
}

export function withoutPath(object: JsonObject, [first, ...rest]: string[]): JsonObject {
  return Object.fromEntries(
    entriesOf(object).flatMap(([key, value]): [string, Json][] => {
      if (key !== first) return [[key, value]];
      if (rest.length === 0) return [];
      return [[key, isObject(value) ? withoutPath(value, rest) : value]];
    }),
  );
}

/** Later layers win: objects merge deeply, and everything else, null included, replaces what was there. */
export function mergeLayers(layers: Layer[]): Merged {
  const origins: Origin[] = [];
  return { values: mergeAt([], layers, origins), origins };
}

function mergeAt(parent: string[], layers: Layer[], origins: Origin[]): JsonObject {
  const contenders = new Map<string, { from: string; value: Json }[]>();
  for (const { from, values } of layers) {
    for (const [key, value] of entriesOf(values)) {
      const earlier = contenders.get(key) ?? [];
      const joins = isObject(value) && isObject(earlier[0]?.value);
      if (joins) earlier.push({ from, value });
      else contenders.set(key, [{ from, value }]);
    }
  }
  return Object.fromEntries(
    [...contenders].map(([key, entries]) => {
      const path = [...parent, key];
      const parts = entries.flatMap(({ from, value }) =>
        isObject(value) && entriesOf(value).length > 0 ? [{ from, values: value }] : [],
      );
      if (parts.length > 0) return [key, mergeAt(path, parts, origins)];
      const { from, value } = entries.at(-1) as (typeof entries)[number];
      origins.push({ path, value, from });
      return [key, value];
    }),
  );
}
