import { numberAt, textAt } from "../../base/values.ts";
import { annotationOf, conditionOf, isTerminating, type KubeObject, nameOf } from "../../k8s/objects.ts";
import type { Facts } from "../interface/describe.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Status } from "../interface/status.ts";
import { isLatestGeneration, notSeenYet } from "../shared/objects.ts";
import { adoptingKey, annotations, retriedAfterKey } from "./keys.ts";
import { bindingKind, instanceOf, spaceGuidOf } from "./kinds.ts";

export const outOfRetries = "MaximumRetriesExceeded";

/** `status.state` is no help: a failing instance says "Processing" until its retries run out. */
export function status({ object }: Subject): Status {
  const ready = conditionOf(object, "Ready");
  if (!ready || !isLatestGeneration(object, numberAt(object, "status.observedGeneration"))) {
    return notSeenYet(object);
  }
  const { reason = "Unknown", since } = ready;
  // All that is left of a counted failure is the word "retry".
  const said = { reason, since, message: ready.message === "retry" ? undefined : ready.message };

  if (reason === outOfRetries) {
    if (hasFreshBudget(object)) return notSeenYet(object);
    const goesOn = annotationOf(object, annotations.intervalAfterLimit) !== undefined;
    return { ...said, phase: goesOn ? "retrying" : "failed" };
  }
  if (reason === "Error" || ready.status === "False") return { ...said, phase: "retrying" };
  if (isTerminating(object)) {
    return { ...said, phase: "working", reason: reason === "DeletionBlocked" ? reason : "Deleting" };
  }
  return ready.status === "True"
    ? { ...said, phase: "ready", reason: "Ready" }
    : { ...said, phase: "working" };
}

/** `retry` has reset the count and asked for a pass, and the operator has made none since. */
function hasFreshBudget(object: KubeObject): boolean {
  return failuresCounted(object) === 0 && annotationOf(object, retriedAfterKey) === lastPass(object);
}

export function failuresCounted(object: KubeObject): number {
  return numberAt(object, "status.retryCounter") ?? 0;
}

export function lastPass(object: KubeObject): string {
  return textAt(object, "status.lastReconciledAt") ?? "never";
}

/** Cloud Foundry has taken the operator's delete call. If that fails later, the operator just calls again. */
export function isDeletionAccepted(resource: Subject): boolean {
  const { reason, unseen } = status(resource);
  return reason === "Deleting" && !unseen;
}

export function isAdoptingByName(object: KubeObject): boolean {
  return annotationOf(object, annotations.adopt) === "adopt";
}

/** Of an instance or a binding. The operator reports it once it has found the service as the object's own. */
export function reportedGuid({ kind, object }: Subject): string | undefined {
  return textAt(object, kind === bindingKind ? "status.serviceBindingGuid" : "status.serviceInstanceGuid");
}

export function facts(subject: Subject): Facts {
  const { kind, object } = subject;
  if (kind.role === "environment") return { externalId: spaceGuidOf(object) };
  const externalId = reportedGuid(subject) ?? annotationOf(object, adoptingKey);
  if (kind === bindingKind)
    return {
      instance: instanceOf(object),
      secretName: textAt(object, "spec.secretName") ?? nameOf(object),
      externalId,
    };
  return {
    className: textAt(object, "spec.serviceOfferingName"),
    planName: textAt(object, "spec.servicePlanName") ?? textAt(object, "spec.servicePlanGuid"),
    externalId,
  };
}
