import { isTrueAt, numberAt, textAt } from "../../base/values.ts";
import { conditionOf, finalizersOf, isTerminating, type KubeObject } from "../../k8s/objects.ts";
import type { UnfinishedDeletion } from "../interface/deletion.ts";
import type { Subject } from "../interface/kinds.ts";
import { readableMessage } from "../shared/messages.ts";
import { finalizer, scopes } from "./kinds.ts";

// The controller's own tests of an instance, on which it is decided whether a write is safe.

export function externalIdOf(object: KubeObject): string | undefined {
  return textAt(object, "spec.externalID");
}

export function hasFinalizer(object: KubeObject): boolean {
  return finalizersOf(object).includes(finalizer);
}

/** From here on the controller sends updates, and no failure makes it delete anything. */
export function isProvisioned(instance: KubeObject): boolean {
  return textAt(instance, "status.provisionStatus") === "Provisioned";
}

/** The generation of the last provision or update that worked; 0 if none did. */
export function lastSuccess(instance: KubeObject): number {
  return numberAt(instance, "status.reconciledGeneration") ?? 0;
}

export function isMitigating(object: KubeObject): boolean {
  return isTrueAt(object, "status.orphanMitigationInProgress");
}

export function isIdle(object: KubeObject): boolean {
  return (
    textAt(object, "status.currentOperation") === undefined &&
    !isTrueAt(object, "status.asyncOpInProgress") &&
    !isMitigating(object)
  );
}

function isObserved(instance: KubeObject): boolean {
  return (
    (numberAt(instance, "status.observedGeneration") ?? 0) >= (numberAt(instance, "metadata.generation") ?? 1)
  );
}

export function isAtRest(instance: KubeObject): boolean {
  return isObserved(instance) && isIdle(instance) && conditionOf(instance, "Ready")?.status === "True";
}

/** The controller has stopped, and only a new generation starts it again. */
export function hasFailed(instance: KubeObject): boolean {
  return isObserved(instance) && isIdle(instance) && conditionOf(instance, "Failed")?.status === "True";
}

export function readyReason(object: KubeObject): string | undefined {
  return conditionOf(object, "Ready")?.reason;
}

/** The provision got a 409 or the like, and the controller will repeat it for ever. No call is out just now. */
export function isProvisionRejected(instance: KubeObject): boolean {
  return (
    isObserved(instance) &&
    readyReason(instance) === "ProvisionCallFailed" &&
    textAt(instance, "status.deprovisionStatus") === "NotRequired"
  );
}

/** Any write now can cause a second provision call, and a 5xx to that one deletes what the first made. */
export function isProvisionCallOut(instance: KubeObject): boolean {
  return readyReason(instance) === "ProvisionRequestInFlight";
}

/** The broker's error, from whichever condition still holds it. */
function brokerMessageOf(object: KubeObject): string | undefined {
  const telling = ["Failed", "OrphanMitigation"]
    .map((type) => conditionOf(object, type))
    .find((condition) => condition?.status === "True");
  return (telling ?? conditionOf(object, "Ready"))?.message;
}

/** The text, and then those words if they are about the latest request. */
export function withBrokerMessage(text: string, instance: KubeObject): string {
  const words = isObserved(instance) ? brokerMessageOf(instance) : undefined;
  return words === undefined ? text : `${text}: ${readableMessage(words)}`;
}

/** The broker has turned an update down, and the controller will repeat it, perhaps for ever. */
export function isRepeatingUpdate(instance: KubeObject): boolean {
  return (
    textAt(instance, "status.currentOperation") === "Update" &&
    !isTrueAt(instance, "status.asyncOpInProgress") &&
    ["UpdateInstanceCallFailed", "ErrorCallingUpdateInstance"].includes(readyReason(instance) ?? "")
  );
}

function deletionStatusOf({ kind, object }: Subject): string | undefined {
  return textAt(object, `status.${kind.role === "binding" ? "unbindStatus" : "deprovisionStatus"}`);
}

/**
 * An update was called off while its call was out, and the controller's late status recorded it again. Now the
 * webhook forbids the controller to fill in the new plan's reference, so nothing ever ends that update.
 */
export function isLockedOut(instance: KubeObject): boolean {
  return (
    isRepeatingUpdate(instance) &&
    scopes.every(({ planField }) => textAt(instance, `spec.${planField}Ref.name`) === undefined)
  );
}

/** The controller writes the broker's confirmation into the status before it removes its finalizer. */
export function serviceState(subject: Subject): "deleted" | "never-created" | undefined {
  const { object } = subject;
  const deletion = deletionStatusOf(subject);
  if (deletion === "Succeeded" && isTerminating(object)) return "deleted";
  // A new instance says NotRequired too, until the moment that its provision is sent.
  return deletion === "NotRequired" && (hasFailed(object) || isProvisionRejected(object))
    ? "never-created"
    : undefined;
}

/** In these states the controller never lets go, so someone else has removed its finalizer. */
export function unfinishedDeletion(subject: Subject): UnfinishedDeletion | undefined {
  return ["Required", "Failed"].includes(deletionStatusOf(subject) ?? "")
    ? { state: "remains", why: "its finalizer was removed before the broker confirmed the deletion" }
    : undefined;
}
