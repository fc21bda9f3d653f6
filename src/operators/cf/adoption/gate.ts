import { type JsonObject, objectsAt, textAt } from "../../../base/values.ts";
import type { KubeObject } from "../../../k8s/objects.ts";

/** A reference to a Secret that does not exist. The operator stops at it, before it creates or updates anything. */
export const gate = { secretKeyRef: { name: "kubectl-svcat.adoption-gate", key: "closed" } };

export function isGate(source: JsonObject): boolean {
  return textAt(source, "secretKeyRef.name") === gate.secretKeyRef.name;
}

export function isGated(object: KubeObject): boolean {
  return objectsAt(object, "spec.parametersFrom").some(isGate);
}

/** Its `parametersFrom`. An object that was abandoned in the middle of its adoption was recorded with the gate. */
export function sourcesWithoutGate(object: KubeObject): JsonObject[] {
  return objectsAt(object, "spec.parametersFrom").filter((source) => !isGate(source));
}
