import { type Advice, svcat } from "../../base/advice.ts";
import { formatDuration } from "../../base/duration.ts";
import { numberAt, withoutBlanks } from "../../base/values.ts";
import { annotationOf, conditionOf } from "../../k8s/objects.ts";
import { setAnnotations } from "../../k8s/patch.ts";
import { adoptedKey } from "../interface/adoption.ts";
import type { Subject } from "../interface/kinds.ts";
import type { RetryContext, RetryDecision, Retrying, RetryPolicy } from "../interface/retry.ts";
import { done, patchStatus, patchUnchanged, type Step } from "../interface/steps.ts";
import { countedPass } from "../shared/counted-pass.ts";
import { argumentsFor, retryAdvice } from "../shared/naming.ts";
import { annotations, retriedAfterKey } from "./keys.ts";
import { instanceKind, unlimited } from "./kinds.ts";
import { failuresCounted, lastPass, outOfRetries, status } from "./status.ts";

const bindingRetries = "the operator re-creates a failed binding by itself every minute, without limit";

function assess(subject: Subject, { recreate, isLimited }: RetryContext): RetryDecision {
  const { kind, object } = subject;
  if (recreate) {
    if (kind !== instanceKind) return { verdict: "refused", reason: bindingRetries };
    const run = svcat("set", "retry-policy", ...argumentsFor(subject), "--recreate");
    return {
      verdict: "refused",
      reason: "the Cloud Foundry operator re-creates a failed instance itself, when its policy says so",
      advice: [{ say: "Set that policy:", run }],
    };
  }
  const { phase, reason } = status(subject);
  if (phase === "ready") return { verdict: "well" };
  if (reason === outOfRetries) {
    return {
      verdict: "retriable",
      operation: "last operation",
      attempt: {
        by: "patching",
        statusPatch:
          failuresCounted(object) > 0 ? [{ op: "add", path: "/status/retryCounter", value: 0 }] : undefined,
        patch: setAnnotations(object, { [retriedAfterKey]: lastPass(object) }),
      },
    };
  }
  if (phase !== "retrying") return { verdict: "busy" };
  const note = kind === instanceKind ? "the operator is retrying by itself" : bindingRetries;
  return isLimited ? countedPass("last operation", note) : { verdict: "busy", note };
}

function refusalOf({ kind, object }: Subject, policy: RetryPolicy | undefined): string | undefined {
  if (kind !== instanceKind) return `it takes no retry policy: ${bindingRetries}`;
  if (policy?.backoff !== undefined || policy?.maxBackoff !== undefined) {
    return "the Cloud Foundry operator's delays are fixed, from 1s to 1m; leave out --backoff and --max-backoff";
  }
  if (policy?.recreate && annotationOf(object, adoptedKey) === "true") {
    return "it was adopted and may hold data, which --recreate would let the operator delete";
  }
  return undefined;
}

function storePolicy(subject: Subject, policy: RetryPolicy | undefined): Step {
  const { kind, object } = subject;
  const reason = refusalOf(subject, policy);
  if (reason !== undefined) return { action: "refuse", reason };

  // The operator copies the limit into the status on its first pass and never again. The status is written
  // first because only the annotations set off a pass.
  const limit = Math.min(policy?.maxRetries ?? unlimited, unlimited);
  if (conditionOf(object, "Ready") && limitInForce(subject) !== limit) {
    return patchStatus(kind, object, "write the limit into the status", [
      { op: "add", path: "/status/maxRetries", value: limit },
    ]);
  }
  const interval = policy?.reconcileInterval;
  const changes = setAnnotations(object, {
    [annotations.maxRetries]: limit === unlimited ? undefined : String(limit),
    [annotations.recreate]: policy?.recreate ? "true" : undefined,
    [annotations.reconcileInterval]: interval === undefined ? undefined : formatDuration(interval),
  });
  return changes.length === 0
    ? done
    : patchUnchanged(kind, object, "set the operator's retry annotations", changes);
}

function limitInForce({ object }: Subject): number {
  return numberAt(object, "status.maxRetries") ?? 0;
}

function describePolicy(subject: Subject): [string, string][] {
  const { kind, object } = subject;
  if (kind !== instanceKind || !conditionOf(object, "Ready")) return [];
  const limit = limitInForce(subject);
  const asked = annotationOf(object, annotations.maxRetries);
  const failures = failuresCounted(object);
  const ignored =
    asked !== undefined && asked !== String(limit) ? ` (the annotation's ${asked} is NOT in force)` : "";
  return Object.entries(
    withoutBlanks({
      "Retry limit":
        limit === unlimited && !ignored ? undefined : `${limit === unlimited ? "none" : limit}${ignored}`,
      "Failed attempts": failures > 0 ? String(failures) : undefined,
      "Recreate on failure": annotationOf(object, annotations.recreate) === "true" ? "yes" : undefined,
      "Reconcile interval": annotationOf(object, annotations.reconcileInterval),
    }),
  );
}

/** The operator drops the error when it cannot write a Secret. */
function restoreSecret(binding: Subject): Advice[] {
  return [
    retryAdvice(binding, "Have the operator write it again:"),
    {
      say: "If it stays missing, a key of the credentials may be invalid in a Secret. With spec.secretKey, all go under one key.",
    },
  ];
}

export const retrying: Retrying = {
  assess,
  restoreSecret,
  ownPolicy: { next: storePolicy, describe: describePolicy },
};
