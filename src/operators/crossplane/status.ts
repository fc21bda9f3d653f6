import { numberAt, objectsAt, timeAt, valueAt } from "../../base/values.ts";
import { annotationOf, conditionOf, createdAt, isTerminating, type KubeObject } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Status } from "../interface/status.ts";
import { isLatestGeneration, notSeenYet } from "../shared/objects.ts";
import { createKey, pausedKey } from "./keys.ts";

export function isPaused(object: KubeObject): boolean {
  return annotationOf(object, pausedKey) === "true";
}

/** An empty list of policies pauses a resource too. */
export function hasNoPolicies(object: KubeObject): boolean {
  const policies = valueAt(object, "spec.managementPolicies");
  return Array.isArray(policies) && policies.length === 0;
}

/** The outcome of the last pass, if that saw the latest request. Older providers do not say which they saw. */
export function syncedOf(object: KubeObject): ReturnType<typeof conditionOf> {
  const entry = objectsAt(object, "status.conditions").find(({ type }) => type === "Synced");
  const observed = numberAt(entry, "observedGeneration");
  return observed === undefined || isLatestGeneration(object, observed)
    ? conditionOf(object, "Synced")
    : undefined;
}

/** The provider will not go on until a person has looked for what the last call may have created. */
export function isCreationUnknown(object: KubeObject): boolean {
  return syncedOf(object)?.message?.includes("cannot determine creation result") === true;
}

export function hasRejectedPolicies(object: KubeObject): boolean {
  return syncedOf(object)?.message?.includes("`spec.managementPolicies` is set to a") === true;
}

/** The provider has asked for the real resource to be deleted, and was not refused. */
export function isDeletionAccepted(object: KubeObject): boolean {
  return conditionOf(object, "Ready")?.reason === "Deleting" && syncedOf(object)?.status === "True";
}

export function hasBegunCreating(object: KubeObject): boolean {
  return annotationOf(object, `${createKey}-pending`) !== undefined;
}

/** No field says when a spec was changed, but the record of field managers does. */
export function lastWrittenAt(object: KubeObject): number {
  const writes = objectsAt(object, "metadata.managedFields").map((entry) => timeAt(entry, "time") ?? 0);
  return Math.max(createdAt(object) ?? 0, timeAt(object, "metadata.deletionTimestamp") ?? 0, ...writes);
}

/** `Synced` comes first, because `Ready` stays true through most failures. */
export function status({ object }: Subject): Status {
  const synced = syncedOf(object);
  if (isPaused(object) || hasNoPolicies(object))
    return { phase: "failed", reason: "Paused", since: synced?.since };
  if (synced === undefined || synced.reason === "ReconcilePaused") return notSeenYet(object);
  if (synced.status === "False") {
    const { reason = "ReconcileError", message, since } = synced;
    if (isCreationUnknown(object)) return { phase: "failed", reason: "CreationUnknown", message, since };
    return { phase: hasRejectedPolicies(object) ? "failed" : "retrying", reason, message, since };
  }
  const ready = conditionOf(object, "Ready");
  if (isTerminating(object))
    return ready?.reason === "Deleting" ? { phase: "working", reason: "Deleting" } : notSeenYet(object);
  if (ready?.status === "True") return { phase: "ready", reason: "Ready", since: ready.since };
  return {
    phase: "working",
    reason: ready?.reason ?? "Creating",
    message: ready?.message,
    since: ready?.since,
  };
}
