import { type Json, type JsonObject, objectAt, valueAt } from "../base/values.ts";
import { annotationOf, finalizersOf, type KubeObject, resourceVersionOf, uidOf } from "./objects.ts";

export type PatchOperation =
  { op: "test" | "add" | "replace"; path: string; value: Json } | { op: "remove"; path: string };

/** An array is a JSON Patch, an object a merge patch. */
export type Patch = PatchOperation[] | JsonObject;

export function pointer(...keys: string[]): string {
  return keys.map((key) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

/** Fails the patch if the name now belongs to another object. */
export function sameObject(object: KubeObject): PatchOperation {
  return { op: "test", path: "/metadata/uid", value: uidOf(object) };
}

/** Fails the patch if anything changed since the object was read. */
export function unchanged(object: KubeObject): PatchOperation[] {
  return [
    sameObject(object),
    { op: "test", path: "/metadata/resourceVersion", value: resourceVersionOf(object) },
  ];
}

/** Removes each by its position, testing first that the position still holds it. */
export function removeFinalizers(object: KubeObject, ...names: string[]): PatchOperation[] {
  return finalizersOf(object)
    .flatMap((value, index) =>
      names.includes(value) ? [{ value, path: `/metadata/finalizers/${index}` }] : [],
    )
    .reverse()
    .flatMap(({ value, path }): PatchOperation[] => [
      { op: "test", path, value },
      { op: "remove", path },
    ]);
}

/** Use with `unchanged`: on an object with no finalizers this writes the whole list. */
export function addFinalizer(object: KubeObject, name: string): PatchOperation {
  return finalizersOf(object).length === 0
    ? { op: "add", path: "/metadata/finalizers", value: [name] }
    : { op: "add", path: "/metadata/finalizers/-", value: name };
}

/** Undefined removes a key. Use with `unchanged`: on an object with no annotations this writes the whole map. */
export function setAnnotations(
  object: KubeObject,
  values: Record<string, string | undefined>,
): PatchOperation[] {
  const operations = Object.entries(values).flatMap(([key, value]): PatchOperation[] => {
    if (annotationOf(object, key) === value) return [];
    const path = pointer("metadata", "annotations", key);
    return [value === undefined ? { op: "remove", path } : { op: "add", path, value }];
  });
  const needsMap = operations.length > 0 && objectAt(object, "metadata.annotations") === undefined;
  return needsMap ? [{ op: "add", path: "/metadata/annotations", value: {} }, ...operations] : operations;
}

/** Removes those of the dotted paths that the object has. */
export function removeFields(object: KubeObject, ...paths: string[]): PatchOperation[] {
  return paths
    .filter((path) => valueAt(object, path) !== undefined)
    .map((path) => ({ op: "remove", path: pointer(...path.split(".")) }));
}
