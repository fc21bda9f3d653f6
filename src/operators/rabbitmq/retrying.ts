import { isTerminating } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { RetryContext, RetryDecision, Retrying } from "../interface/retry.ts";
import { retryAdvice } from "../shared/naming.ts";
import { bindAgain } from "./binding/diagnosis.ts";
import { diagnose } from "./diagnosis.ts";
import { bindingKind } from "./kinds.ts";
import { status } from "./status.ts";

async function assess(subject: Subject, { reader, recreate }: RetryContext): Promise<RetryDecision> {
  if (recreate) {
    return {
      verdict: "refused",
      reason: "RabbitMQ has no IDs to renew, and deleting it could lose messages",
    };
  }
  if (status(subject).phase === "ready") return { verdict: "well" };
  if (!(await diagnose(subject, reader))) return { verdict: "busy" };
  // Any change to the object sets off a pass.
  const operation = isTerminating(subject.object) ? "deletion" : "declaration";
  return { verdict: "retriable", operation, attempt: { by: "patching" } };
}

export const retrying: Retrying = {
  assess,
  restoreSecret: (user) =>
    user.kind === bindingKind
      ? [bindAgain(user)]
      : [
          retryAdvice(
            user,
            "Have the operator write it again, with new credentials; pods then need a restart:",
          ),
        ],
};
