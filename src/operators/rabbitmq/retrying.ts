import { isTerminating } from "../../k8s/objects.ts";
import { retryAdvice } from "../naming.ts";
import type { Subject } from "../operator.ts";
import type { Circumstances, Prospect, Retrying } from "../retrying.ts";
import { diagnose } from "./diagnosis.ts";
import { status } from "./status.ts";

async function assess(subject: Subject, { survey, recreate }: Circumstances): Promise<Prospect> {
  if (recreate) {
    return {
      outlook: "refused",
      reason: "RabbitMQ has no IDs to renew, and deleting it could lose messages",
    };
  }
  if (status(subject).phase === "ready") return { outlook: "well" };
  if (!(await diagnose(subject, survey))) return { outlook: "busy" };
  // Any change to the object sets off a pass.
  const operation = isTerminating(subject.object) ? "deletion" : "declaration";
  return { outlook: "retriable", operation, attempt: { by: "patching" } };
}

export const retrying: Retrying = {
  assess,
  restoreSecret: (user) => [
    retryAdvice(user, "Have the operator write it again, with new credentials; pods then need a restart:"),
  ],
};
