import { isTerminating } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { RetryContext, RetryDecision, Retrying } from "../interface/retry.ts";
import { labelFor, retryAdvice } from "../shared/naming.ts";
import { diagnose } from "./diagnosis/index.ts";
import { status } from "./status.ts";
import { partsOf } from "./tree.ts";

async function assess(subject: Subject, { reader, recreate }: RetryContext): Promise<RetryDecision> {
  if (recreate)
    return {
      verdict: "refused",
      reason: "Crossplane has no IDs to renew, and deleting it could destroy data",
    };
  const { phase } = status(subject);
  const cause = phase === "failed" ? await diagnose(subject, reader) : undefined;
  if (cause)
    return { verdict: "refused", reason: `${labelFor(subject)}: ${cause.summary}`, advice: cause.advice };
  // Any new annotation starts a pass, so storing the count is the attempt.
  if (phase === "retrying") {
    const operation = isTerminating(subject.object) ? "deletion" : "reconcile";
    return { verdict: "retriable", operation, attempt: { by: "patching" } };
  }
  const broken = (await partsOf(subject, reader)).find((part) =>
    ["retrying", "failed"].includes(status(part).phase),
  );
  if (broken === undefined) return { verdict: phase === "ready" ? "well" : "busy" };
  return {
    verdict: "refused",
    reason: `a pass of ${labelFor(subject)} would not reach ${labelFor(broken)}, which is what fails`,
    advice: [retryAdvice(broken, "Retry that:")],
  };
}

export const retrying: Retrying = {
  assess,
  restoreSecret: (subject) => [
    retryAdvice(subject, "Have it written again. A password that only the Secret held is then replaced:"),
  ],
};
