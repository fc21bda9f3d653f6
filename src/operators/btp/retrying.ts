import { svcat } from "../../base/advice.ts";
import { textAt } from "../../base/values.ts";
import { isTerminating } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { RetryContext, RetryDecision, Retrying } from "../interface/retry.ts";
import { argumentsFor } from "../shared/naming.ts";
import { instanceKind } from "./kinds.ts";
import { isUpdateDropped, isUpdateForced, status } from "./status.ts";

const ownRetries = "the BTP operator retries by itself, without limit, at intervals that grow from 10s to 3h";

function assess(subject: Subject, { recreate }: RetryContext): RetryDecision {
  if (recreate) {
    return {
      verdict: "refused",
      reason: "the BTP operator deletes and re-creates a failed creation by itself",
    };
  }
  const { phase, reason } = status(subject);
  if (phase === "ready") return { verdict: "well" };
  if (phase === "working" && !isUpdateDropped(subject)) return { verdict: "busy" };
  if (isUpdateDropped(subject) || restsAfterFailure(subject, reason)) {
    const statusPatch = [{ op: "add", path: "/status/forceReconcile", value: true } as const];
    return { verdict: "retriable", operation: "update", attempt: { by: "patching", statusPatch } };
  }
  if (phase === "retrying") return { verdict: "busy", note: ownRetries };
  return {
    verdict: "refused",
    reason: `the BTP operator cannot be made to try again after ${reason}`,
    advice: [{ say: "See what does help:", run: svcat("doctor", ...argumentsFor(subject)) }],
  };
}

/** To the operator a usable instance of the latest generation is finished, however its last operation went. */
function restsAfterFailure({ kind, object }: Subject, reason: string): boolean {
  const isUsable =
    kind === instanceKind && textAt(object, "status.ready") === "True" && !isTerminating(object);
  return isUsable && !isUpdateForced(object) && (reason === "UpdateFailed" || reason === "Failed");
}

export const retrying: Retrying = { assess };
