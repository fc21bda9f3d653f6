import { numberAt, textAt } from "../../../base/values.ts";
import type { PatchOperation } from "../../../k8s/patch.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { RetryDecision } from "../../interface/retry.ts";
import { hasFinalizer, isMitigating } from "../state.ts";

/** A deletion that the controller gave up on is started again through the status; a touch does nothing. */
export function assessDeletion({ kind, object }: Subject): RetryDecision {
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
