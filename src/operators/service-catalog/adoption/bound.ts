// A binding for credentials that the broker has issued already. The broker is not asked again, since a 5xx would
// have the controller revoke them and delete the Secret. Its spec cannot change, so its hold stays for good.

import { type JsonObject, objectAt } from "../../../base/values.ts";
import type { KubeObject } from "../../../k8s/objects.ts";
import { patchStatus, type Step } from "../../interface/steps.ts";
import { transitionTime } from "../../shared/objects.ts";
import { bindingKind } from "../kinds.ts";
import { readyReason } from "../state.ts";
import { holdFor, ownParametersFrom } from "./hold.ts";

/** The spec of `like`, with this ID. */
export function boundSpec(like: KubeObject, externalID: string): JsonObject {
  const parametersFrom = [holdFor("bound"), ...ownParametersFrom(like)];
  return { ...objectAt(like, "spec"), userInfo: undefined, externalID, parametersFrom };
}

const reason = "InjectedBindResult";

/** Undefined once it is marked. From then on the controller leaves it alone until it is deleted. */
export function markAsBound(binding: KubeObject, now: number): Step | undefined {
  if (readyReason(binding) === reason) return undefined;
  const lastTransitionTime = transitionTime(now);
  const status = {
    asyncOpInProgress: false,
    orphanMitigationInProgress: false,
    conditions: [
      { type: "Ready", status: "True", reason, message: "Injected bind result", lastTransitionTime },
    ],
    lastConditionState: "Ready",
    reconciledGeneration: objectAt(binding, "metadata")?.generation,
    unbindStatus: "Required",
  };
  return patchStatus(bindingKind, binding, "mark it as bound", [
    { op: "add", path: "/status", value: status },
  ]);
}
