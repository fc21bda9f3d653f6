import { type JsonObject, objectAt, objectsAt } from "../../../base/values.ts";
import { conditionOf, type KubeObject } from "../../../k8s/objects.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { CachedReader } from "../../interface/reader.ts";
import { patchUnchanged, type Step } from "../../interface/steps.ts";
import { transitionTime } from "../../shared/objects.ts";
import { describesLatestRequest } from "../conditions.ts";

/** One kind's way from a gated object to an ordinary one. */
export interface GatedAdoption {
  /** Replaces those fields of the spec that the object is created with. */
  gates: JsonObject;
  /** Undefined once every gate is open. `missing`: there is nothing to adopt. */
  next(subject: Subject, reader: CachedReader): Promise<Step | "missing" | undefined>;
}

/** A field given as undefined is removed. */
export function specStep({ kind, object }: Subject, does: string, changes: JsonObject): Step {
  const value = { ...objectAt(object, "spec"), ...changes };
  return patchUnchanged(kind, object, does, [{ op: "add", path: "/spec", value }]);
}

export function waitForLookup(object: KubeObject): Step {
  const last = conditionOf(object, "Succeeded");
  // An error of an earlier generation is only that of a gate.
  const isNews = last?.reason === "Failed" && describesLatestRequest(object);
  return {
    action: "wait",
    for: `the operator to find it in Service Manager${isNews ? ` (${last.message})` : ""}`,
  };
}

export interface Outcome {
  isUsable: boolean;
  hasSucceeded: boolean;
  reason: string;
  observedGeneration: number;
}

/** The fields of a status with no operation running, in the operator's own form. */
export function statusFor(object: KubeObject, outcome: Outcome, now: number): JsonObject {
  const { isUsable, hasSucceeded, reason, observedGeneration } = outcome;
  const condition = (type: string, isTrue: boolean, why: string): JsonObject => ({
    type,
    status: isTrue ? "True" : "False",
    reason: why,
    message: "",
    observedGeneration,
    lastTransitionTime: transitionTime(now),
  });
  return {
    ready: isUsable ? "True" : "False",
    operationURL: undefined,
    operationType: undefined,
    observedGeneration,
    conditions: [
      condition("Succeeded", hasSucceeded, reason),
      condition("Ready", isUsable, isUsable ? "Provisioned" : "NotProvisioned"),
      ...objectsAt(object, "status.conditions").filter(({ type }) => type === "Shared"),
    ],
  };
}
