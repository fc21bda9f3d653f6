import { Failure } from "../../../base/errors.ts";
import type { Json, JsonObject } from "../../../base/values.ts";
import { entriesOf } from "../../../catalog/parameters/merge.ts";
import { type Kind, type KubeObject, manifestOf } from "../../../k8s/objects.ts";

/** The controller reads inline parameters with a YAML parser, which folds U+0085 and rejects the others. */
const mangled = /[\u007f-\u009f\ufffe\uffff]/;

export function checkCarried(parameters: Json | undefined): void {
  const code = mangled.exec(JSON.stringify(parameters ?? null))?.[0].charCodeAt(0);
  if (code === undefined) return;
  const character = `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;
  throw new Failure(`the parameters hold the character ${character}, which would not reach the broker`, {
    advice: [{ say: "Remove it, or pass that parameter in a Secret, with --secret." }],
  });
}

/** Undefined for an object with nothing in it. */
export function unlessEmpty(object: JsonObject): JsonObject | undefined {
  const entries = entriesOf(object);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

export function checkedManifest(
  kind: Kind,
  place: { name: string; namespace: string },
  annotations: JsonObject,
  spec: JsonObject,
): KubeObject {
  checkCarried(spec.parameters);
  return manifestOf(kind, { ...place, annotations: unlessEmpty(annotations) }, spec);
}
