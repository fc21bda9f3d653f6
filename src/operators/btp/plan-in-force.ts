// The operator's status does not say which plan is in force, so `update` notes the plan that it leaves.

import { isTrueAt, textAt } from "../../base/values.ts";
import { annotationOf, conditionOf, type KubeObject } from "../../k8s/objects.ts";
import { type PatchOperation, setAnnotations } from "../../k8s/patch.ts";
import { describesLatestRequest, generationOf, isAtRest, lastReasonOf } from "./conditions.ts";

/** `GENERATION:PLAN`, where the generation is the one that asks for another plan. */
const formerPlanKey = "kubectl-svcat/former-plan";

export function requestedPlanOf(instance: KubeObject): string | undefined {
  return textAt(instance, "spec.servicePlanName");
}

/** The plan that stays in force while a change of plan has not succeeded. */
export function formerPlanOf(instance: KubeObject): string | undefined {
  const prefix = `${generationOf(instance)}:`;
  const note = annotationOf(instance, formerPlanKey);
  // With this field the operator sends more updates in one generation, so a failure may follow the success.
  if (!note?.startsWith(prefix) || isTrueAt(instance, "spec.watchParametersFromChanges")) return undefined;
  const isUnsettled =
    !describesLatestRequest(instance) ||
    ["UpdateInProgress", "UpdateFailed"].includes(lastReasonOf(instance) ?? "");
  return isUnsettled ? note.slice(prefix.length) : undefined;
}

/** For the patch that makes the next generation, which asks for `plan`. */
export function noteFormerPlan(instance: KubeObject, plan: string | undefined): PatchOperation[] {
  const hasSucceeded = conditionOf(instance, "Succeeded")?.status === "True";
  const last = hasSucceeded ? requestedPlanOf(instance) : formerPlanOf(instance);
  // An update that is under way may end either way.
  const isKnown = isAtRest(instance) && last !== undefined;
  const note = isKnown && last !== plan ? `${generationOf(instance) + 1}:${last}` : undefined;
  return setAnnotations(instance, { [formerPlanKey]: note });
}

/** Before another update in the same generation, whose failure would bring a spent note back to life. */
export function dropSpentNote(instance: KubeObject): PatchOperation[] {
  return formerPlanOf(instance) === undefined ? setAnnotations(instance, { [formerPlanKey]: undefined }) : [];
}
