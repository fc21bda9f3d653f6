// A gate names something that does not exist, so that the operator stops before it creates or recovers anything.

import { type JsonObject, objectsAt, textAt } from "../../../base/values.ts";
import type { KubeObject } from "../../../k8s/objects.ts";
import { lastReasonOf } from "../conditions.ts";

export const gate = "svcat-adopting";

/** Of the `Succeeded` condition, between the last gate and the operator's answer. */
export const adoptingReason = "Adopting";

export const parametersGate = { secretKeyRef: { name: gate, key: gate } };

/** The real name stays in it, so that a run which is killed loses nothing. */
export function gatedName(name: string | undefined): string {
  return `${gate}.${name ?? ""}`;
}

export function isGatedName(name: string | undefined): boolean {
  return name?.startsWith(gatedName("")) ?? false;
}

export function ungatedName(name: string | undefined): string | undefined {
  return isGatedName(name) ? name?.slice(gatedName("").length) || undefined : name;
}

function isParametersGate(source: JsonObject): boolean {
  return textAt(source, "secretKeyRef.name") === gate;
}

export function hasParametersGate(instance: KubeObject): boolean {
  return objectsAt(instance, "spec.parametersFrom").some(isParametersGate);
}

export function hasOperationGate(binding: KubeObject): boolean {
  return textAt(binding, "status.operationURL")?.endsWith(`/${gate}`) ?? false;
}

export function isBeingAdopted(object: KubeObject): boolean {
  return (
    hasParametersGate(object) ||
    hasOperationGate(object) ||
    isGatedName(textAt(object, "spec.serviceInstanceName")) ||
    lastReasonOf(object) === adoptingReason
  );
}

export function withoutGates(spec: JsonObject): JsonObject {
  const sources = objectsAt(spec, "parametersFrom").filter((source) => !isParametersGate(source));
  return {
    ...spec,
    parametersFrom: sources.length > 0 ? sources : undefined,
    btpAccessCredentialsSecret: ungatedName(textAt(spec, "btpAccessCredentialsSecret")),
    serviceInstanceName: ungatedName(textAt(spec, "serviceInstanceName")),
  };
}
