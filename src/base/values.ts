// Cluster objects are untrusted: any field may be missing or of another type. These readers never throw.

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const splitPaths = new Map<string, string[]>();

/** The value at a dotted path, such as `spec.instanceRef.name`. Paths are constants, never user input. */
export function valueAt(root: unknown, path: string): Json | undefined {
  let keys = splitPaths.get(path);
  if (keys === undefined) {
    keys = path.split(".");
    splitPaths.set(path, keys);
  }
  let value = root;
  for (const key of keys) {
    if (!isObject(value)) return undefined;
    value = value[key];
  }
  return value as Json | undefined;
}

/** Go writes an absent string as "", so the two read alike. */
export function textAt(root: unknown, path: string): string | undefined {
  const value = valueAt(root, path);
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function numberAt(root: unknown, path: string): number | undefined {
  const value = valueAt(root, path);
  return typeof value === "number" && Number.isFinite(value) ? value : undefined;
}

export function isTrueAt(root: unknown, path: string): boolean {
  return valueAt(root, path) === true;
}

/** A timestamp, in milliseconds since the epoch. */
export function timeAt(root: unknown, path: string): number | undefined {
  const time = Date.parse(textAt(root, path) ?? "");
  return Number.isNaN(time) ? undefined : time;
}

export function objectAt(root: unknown, path: string): JsonObject | undefined {
  const value = valueAt(root, path);
  return isObject(value) ? value : undefined;
}

export function objectsAt(root: unknown, path: string): JsonObject[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function textsAt(root: unknown, path: string): string[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
}

/** Undefined when the text is not JSON. */
export function tryParseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

export function withoutBlanks(entries: Record<string, string | undefined>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(entries).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}
