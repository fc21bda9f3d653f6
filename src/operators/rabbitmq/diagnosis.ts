import { isTrueAt, textAt } from "../../base/values.ts";
import { coreKinds, isTerminating, namespaceOf, uidOf } from "../../k8s/objects.ts";
import type { Cause } from "../operator.ts";
import type { Circumstances, Prospect, Retrying } from "../retrying.ts";
import { retryAdvice } from "../shared/causes.ts";
import { holdsOwnFinalizer } from "../shared/letting-go.ts";
import type { Subject } from "../shared/objects.ts";
import { type Survey, visible } from "../survey.ts";
import { brokerOf, brokerTrouble } from "./broker.ts";
import { clusterKind } from "./kinds.ts";
import { status } from "./status.ts";

export async function diagnose(subject: Subject, survey: Survey): Promise<Cause | undefined> {
  const { phase, message } = status(subject);
  if (phase === "ready") return undefined;
  if (isTerminating(subject.object)) return troubleDeleting(subject, survey);
  const trouble = await brokerTrouble(subject.object, survey);
  if (trouble) return trouble;
  if (phase !== "retrying") return undefined;
  return {
    code: "declare-failing",
    summary: "the operator fails to declare it in RabbitMQ",
    words: message,
    advice: [retryAdvice(subject, "Once the cause is mended, ask for a new pass:")],
  };
}

async function troubleDeleting(subject: Subject, survey: Survey): Promise<Cause | undefined> {
  const { object } = subject;
  if (!holdsOwnFinalizer(subject)) return undefined;
  // Where the cluster is gone or stopped, the operator simply drops its finalizer.
  const trouble = await brokerTrouble(object, survey);
  if (trouble && (trouble.code === "namespace-not-allowed" || brokerOf(object).kind !== clusterKind))
    return trouble;

  // The only trace of a failed deletion; its cause goes to the operator's log alone.
  const events = visible(await survey.all(coreKinds.event, namespaceOf(object), "reason=FailedDelete"));
  const event = events?.find((event) => textAt(event, "involvedObject.uid") === uidOf(object));
  if (!event) return undefined;
  const conditions = [
    ...(isTrueAt(object, "spec.deleteIfEmpty") ? ["messages"] : []),
    ...(isTrueAt(object, "spec.deleteIfUnused") ? ["consumers"] : []),
  ].join(" or ");
  const words = textAt(event, "message");
  const again = retryAdvice(subject, "Then ask for a new pass:");
  return conditions === ""
    ? {
        code: "deletion-failing",
        summary: "the operator fails to delete it from RabbitMQ",
        words,
        advice: [{ say: "The cause is in the topology operator's log; mend it." }, again],
      }
    : {
        code: "queue-in-use",
        summary: `its deletion fails, as it is meant to while the queue has ${conditions}`,
        words,
        advice: [{ say: `See to it that the queue has no ${conditions}.` }, again],
      };
}

async function assess(subject: Subject, { survey, recreate }: Circumstances): Promise<Prospect> {
  if (recreate) {
    return {
      outlook: "refused",
      reason: "RabbitMQ has no IDs to renew, and deleting it could lose messages",
    };
  }
  if (status(subject).phase === "ready") return { outlook: "well" };
  if (!(await diagnose(subject, survey)) && status(subject).phase !== "retrying") return { outlook: "busy" };
  // Any change to the object sets off a pass.
  const operation = isTerminating(subject.object) ? "deletion" : "declaration";
  return { outlook: "retriable", operation, attempt: { by: "patching" } };
}

export const retrying: Retrying = { assess };
