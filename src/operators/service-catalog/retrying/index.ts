import { numberAt, textAt } from "../../../base/values.ts";
import { isTerminating } from "../../../k8s/objects.ts";
import type { PatchOperation } from "../../../k8s/patch.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { RetryDecision, Retrying } from "../../interface/retry.ts";
import { labelFor } from "../../shared/naming.ts";
import { hasFinalizer, isMitigating, isProvisionCallOut, lastSuccess } from "../state.ts";
import { assessBinding, restoreSecret } from "./binding.ts";
import { assessInstance } from "./instance.ts";

export const retrying: Retrying = {
  assess(resource, retryContext) {
    const { kind, object } = resource;
    if (kind.role === "broker") {
      return {
        verdict: "refused",
        reason: `${labelFor(resource)} is retried by the controller; use sync broker to hurry it`,
      };
    }
    if (isTerminating(object)) return assessDeletion(resource);
    return (kind.role === "instance" ? assessInstance : assessBinding)(resource, retryContext);
  },

  restoreSecret,

  lastSuccess({ kind, object }) {
    // A deletion gets a count of its own. A binding that has worked once is never tried again.
    if (isTerminating(object)) return "deletion";
    return kind.role === "instance" && lastSuccess(object) > 0 ? `generation ${lastSuccess(object)}` : "";
  },

  mustNotWrite: ({ object }) => isProvisionCallOut(object),
};

/** A deletion that the controller gave up on is started again through the status; a touch does nothing. */
function assessDeletion({ kind, object }: Subject): RetryDecision {
  const field = kind.role === "instance" ? "deprovisionStatus" : "unbindStatus";
  if (textAt(object, `status.${field}`) !== "Failed" || !hasFinalizer(object)) return { verdict: "busy" };
  const statusPatch: PatchOperation[] = [{ op: "add", path: `/status/${field}`, value: "Required" }];
  if (isMitigating(object)) {
    // Giving up on a mitigation discards what the controller needs to go on with it.
    statusPatch.push({ op: "add", path: "/status/orphanMitigationInProgress", value: false });
  }
  if (kind.role === "binding") {
    // No operation may start on a generation that is reconciled.
    const generation = numberAt(object, "metadata.generation") ?? 1;
    statusPatch.push({ op: "add", path: "/status/reconciledGeneration", value: generation - 1 });
  }
  return { verdict: "retriable", operation: "deletion", attempt: { by: "patching", statusPatch } };
}
