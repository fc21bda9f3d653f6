// The fields of a status that steer the operator, and the writes by which we steer it.

import { isTrueAt, type JsonObject, numberAt, objectAt, objectsAt, textAt } from "../../base/values.ts";
import { conditionOf, isTerminating, type KubeObject, type ObjectRef } from "../../k8s/objects.ts";
import type { PatchOperation } from "../../k8s/patch.ts";
import type { Subject } from "../interface/kinds.ts";
import type { ReadSession } from "../interface/reader.ts";
import { type ClusterWrite, patchStatus } from "../interface/steps.ts";
import { isLatestGeneration } from "../shared/objects.ts";

export function generationOf(object: KubeObject): number {
  return numberAt(object, "metadata.generation") ?? 1;
}

export function observedGenerationOf(object: KubeObject): number | undefined {
  const last = objectsAt(object, "status.conditions").find(({ type }) => type === "Succeeded");
  return numberAt(last, "observedGeneration");
}

export function describesLatestRequest(object: KubeObject): boolean {
  return isLatestGeneration(object, observedGenerationOf(object));
}

export function lastReasonOf(object: KubeObject): string | undefined {
  return conditionOf(object, "Succeeded")?.reason;
}

/** No failure takes this back. */
export function isUsable(object: KubeObject): boolean {
  return textAt(object, "status.ready") === "True";
}

/** Service Manager answered 404 for its ID, as it also does for another subaccount's. */
export function isNotFound(object: KubeObject): boolean {
  return conditionOf(object, "Ready")?.reason === "NotFound";
}

export function isUpdateForced(object: KubeObject): boolean {
  return isTrueAt(object, "status.forceReconcile");
}

/** `create`, `update` or `delete`. */
export function runningOperation(object: KubeObject): string | undefined {
  return textAt(object, "status.operationURL") && textAt(object, "status.operationType");
}

/** The operator has yet to share the instance, or to stop sharing it, and has not given that up. */
export function awaitsSharing(object: KubeObject): boolean {
  const sharing = conditionOf(object, "Shared");
  if (!isUsable(object) || sharing?.reason === "ShareNotSupported") return false;
  return (sharing?.status === "True") !== isTrueAt(object, "spec.shared");
}

/** To the operator a usable object of the latest generation is finished, however its last operation went. */
export function isAtRest(object: KubeObject): boolean {
  const isBusy = runningOperation(object) !== undefined || isUpdateForced(object) || awaitsSharing(object);
  return isUsable(object) && describesLatestRequest(object) && !isBusy && !isTerminating(object);
}

/** A field given as undefined is removed. Use with `unchanged`. */
export function changeStatus(object: KubeObject, changes: JsonObject): PatchOperation {
  return { op: "add", path: "/status", value: { conditions: [], ...objectAt(object, "status"), ...changes } };
}

export function statusStep({ kind, object }: Subject, does: string, changes: JsonObject): ClusterWrite {
  return patchStatus(kind, object, does, [changeStatus(object, changes)]);
}

/** Dates the last outcome back by a generation, so that the operator's next one shows even if it is the same. */
export function outdatedConditions(object: KubeObject): JsonObject[] {
  return objectsAt(object, "status.conditions").map((condition) =>
    condition.type === "Succeeded"
      ? { ...condition, observedGeneration: generationOf(object) - 1 }
      : condition,
  );
}

export function mayPatchStatus({ cluster }: ReadSession, ref: ObjectRef): Promise<boolean> {
  return cluster.can({ verb: "patch", ...ref, subresource: "status" });
}
