import { type KubeObject, refOf, resourceVersionOf } from "../../k8s/objects.ts";
import { setAnnotations } from "../../k8s/patch.ts";
import type { ServiceKind } from "../interface/kinds.ts";
import { patchUnchanged, type Step } from "../interface/steps.ts";
import { labelFor } from "../shared/naming.ts";
import { status } from "./status.ts";

/** Any new value sets off a pass. */
const recheckedKey = "kubectl-svcat/rechecked";

/**
 * Undefined once it is ready. What has failed is tried again once in each run, which `runId` tells apart,
 * since the operator's own next try may be a quarter of an hour off.
 */
export function untilReady(kind: ServiceKind, object: KubeObject, runId: string): Step | undefined {
  const { phase, message } = status({ kind, object });
  if (phase === "ready") return undefined;
  const recheck = phase === "retrying" ? setAnnotations(object, { [recheckedKey]: runId }) : [];
  if (recheck.length > 0) return patchUnchanged(kind, object, "have the operator try again", recheck);
  const holds = (now: KubeObject | undefined): boolean =>
    !now || resourceVersionOf(now) !== resourceVersionOf(object);
  return {
    action: "wait",
    for: `the operator to declare ${labelFor({ kind, object })}${message ? ` (${message})` : ""}`,
    until: { ref: refOf(kind, object), holds },
  };
}
