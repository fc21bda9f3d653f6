// ACK writes no observedGeneration, and clears its conditions on every pass but a deletion's.

import { objectsAt, timeAt } from "../../base/values.ts";
import {
  annotationOf,
  type Condition,
  conditionOf,
  deletionRequestedAt,
  isTerminating,
  type KubeObject,
} from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Status } from "../interface/status.ts";
import { notSeenYet } from "../shared/objects.ts";

/** Holds `lastPassOf` the object as it was when a retry was asked for. */
export const retriedAfterKey = "kubectl-svcat/retried-after";

const roleMissing = "IAM Role is not available";

export interface ReportedError {
  reason: "Terminal" | "Recoverable" | "Unresolved" | "RoleUnavailable";
  message?: string;
}

export function status({ object }: Subject): Status {
  const error = errorOf(object);
  if (error) {
    const hasStopped = error.reason === "Terminal" && !isBeingRetried(object);
    return { ...error, phase: hasStopped ? "failed" : "retrying" };
  }
  if (isTerminating(object))
    return hasReportedOnDeletion(object) ? { phase: "working", reason: "Deleting" } : notSeenYet(object);
  const synced = syncedOf(object);
  if (synced === undefined) return notSeenYet(object);
  if (synced.status === "True") return { phase: "ready", reason: "Ready" };
  return { phase: "working", reason: "NotSynced", message: detailOf(synced) };
}

/** What is wrong with the latest request. On a terminating object, an error from before the deletion is left out. */
export function errorOf(object: KubeObject): ReportedError | undefined {
  const synced = syncedOf(object);
  if (synced?.message === roleMissing) return { reason: "RoleUnavailable", message: detailOf(synced) };
  for (const reason of ["Terminal", "Recoverable"] as const) {
    const condition = conditionOf(object, `ACK.${reason}`);
    if (condition?.status !== "True") continue;
    return isFromBeforeDeletion(object, condition) ? undefined : { reason, message: condition.message };
  }
  if (isTerminating(object)) return undefined;
  const references = conditionOf(object, "ACK.ReferencesResolved");
  if (references && references.status !== "True")
    return { reason: "Unresolved", message: detailOf(references) };
  return synced?.status === "Unknown" ? { reason: "Recoverable", message: detailOf(synced) } : undefined;
}

/** It found a resource of that name, and the object has no finalizer to say that this is its own. */
export function isUnmanagedError({ reason, message }: ReportedError): boolean {
  return reason === "Terminal" && message === "Resource already exists";
}

export function lastPassOf(object: KubeObject): string {
  return String(syncedOf(object)?.since ?? "");
}

function syncedOf(object: KubeObject): Condition | undefined {
  return conditionOf(object, "ACK.ResourceSynced");
}

/** ACK puts a fixed phrase in `message`, and the particulars in `reason`. */
function detailOf({ message, reason }: Condition): string | undefined {
  return [message, reason].filter(Boolean).join(": ") || undefined;
}

function isBeingRetried(object: KubeObject): boolean {
  return !isTerminating(object) && annotationOf(object, retriedAfterKey) === lastPassOf(object);
}

/** Every pass but a deletion's copies its error into Ready. Older controllers have no such condition. */
function isFromBeforeDeletion(object: KubeObject, error: Condition): boolean {
  if (!isTerminating(object)) return false;
  const ready = conditionOf(object, "Ready");
  return ready ? ready.message === error.message : !hasReportedOnDeletion(object);
}

/** Times count in seconds, so a write in the second of the deletion request may be older than it. */
function hasReportedOnDeletion(object: KubeObject): boolean {
  const requested = deletionRequestedAt(object) ?? Number.POSITIVE_INFINITY;
  return objectsAt(object, "metadata.managedFields").some(
    (entry) => entry.subresource === "status" && (timeAt(entry, "time") ?? 0) > requested,
  );
}
