import { svcat } from "../../base/advice.ts";
import { objectAt, textAt } from "../../base/values.ts";
import { isTerminating, type KubeObject } from "../../k8s/objects.ts";
import type { PatchOperation } from "../../k8s/patch.ts";
import type { Subject } from "../interface/kinds.ts";
import type { ReadSession } from "../interface/reader.ts";
import type { RetryContext, RetryDecision, Retrying } from "../interface/retry.ts";
import { done, type Step } from "../interface/steps.ts";
import { countedPass } from "../shared/counted-pass.ts";
import { argumentsFor } from "../shared/naming.ts";
import { isAtRest, isUpdateForced, isUsable, runningOperation, statusStep } from "./conditions.ts";
import { whatBlocks } from "./diagnosis/binding.ts";
import { instanceKind } from "./kinds.ts";
import { resend } from "./resend.ts";
import { status } from "./status.ts";

const ownRetries = "the BTP operator retries by itself, without limit, at intervals that grow from 10s to 3h";

/** Those that an object at rest keeps after their cause has ended. */
const lastingReasons = ["UpdateFailed", "UpdateDropped", "Failed", "InProgress", "Blocked"];

async function assess(
  subject: Subject,
  { recreate, isLimited, reader, session }: RetryContext,
): Promise<RetryDecision> {
  if (recreate) {
    return {
      verdict: "refused",
      reason: "the BTP operator deletes and re-creates a failed creation by itself",
    };
  }
  const { kind, object } = subject;
  const { phase, reason } = status(subject);
  if (phase === "ready") return { verdict: "well" };
  if (reason === "Blocked")
    return isTerminating(object) || (await whatBlocks(subject, reader))
      ? { verdict: "busy" }
      : renewBinding(object);
  if (isForcedInVain(subject) || (isAtRest(object) && lastingReasons.includes(reason)))
    return kind === instanceKind ? retryUpdate(object, session) : renewBinding(object);
  if (phase === "working") return { verdict: "busy" };
  if (phase === "retrying") {
    if (!isLimited) return { verdict: "busy", note: ownRetries };
    const creation = isUsable(object) ? "update" : "creation";
    return countedPass(isTerminating(object) ? "deletion" : creation, ownRetries);
  }
  return {
    verdict: "refused",
    reason: `the BTP operator cannot be made to try again after ${reason}`,
    advice: [{ say: "See what does help:", run: svcat("doctor", ...argumentsFor(subject)) }],
  };
}

/** The operator clears `forceReconcile` only when Service Manager accepts the update. */
function isForcedInVain(subject: Subject): boolean {
  const { object } = subject;
  const isIdle = runningOperation(object) === undefined && !isTerminating(object);
  return isIdle && isUpdateForced(object) && ["UpdateFailed", "Failed"].includes(status(subject).reason);
}

async function retryUpdate(instance: KubeObject, session: ReadSession): Promise<RetryDecision> {
  const attempt = { by: "patching", ...(await resend(instance, session)) } as const;
  return { verdict: "retriable", operation: "update", attempt, timeout: 0 };
}

/** Only a new generation has it reported anew, and the rotation policy is a part of the spec that may change. */
function renewBinding(binding: KubeObject): RetryDecision {
  const policy = objectAt(binding, "spec.credentialsRotationPolicy");
  const ttl = textAt(policy, "rotatedBindingTTL") ?? "48h";
  const sameTtl = /[a-z]0s$/.test(ttl) ? ttl.slice(0, -"0s".length) : `${ttl}0s`;
  const value = policy ? { ...policy, rotatedBindingTTL: sameTtl } : { enabled: false };
  const patch: PatchOperation[] = [{ op: "add", path: "/spec/credentialsRotationPolicy", value }];
  return { verdict: "retriable", operation: "binding", attempt: { by: "patching", patch }, timeout: 0 };
}

function stop(subject: Subject): Step {
  return isForcedInVain(subject)
    ? statusStep(subject, "stop the operator's updates", { forceReconcile: undefined })
    : done;
}

export const retrying: Retrying = { assess, stop };
