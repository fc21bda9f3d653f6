import { isTrueAt, textAt } from "../../base/values.ts";
import { coreKinds, isTerminating, type KubeObject, namespaceOf, uidOf } from "../../k8s/objects.ts";
import type { Cause } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import { holdsOwnFinalizer } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";
import { mendAsReported } from "../shared/causes.ts";
import { refined } from "../shared/known-errors.ts";
import { retryAdvice } from "../shared/naming.ts";
import { brokerOf, brokerTrouble } from "./broker.ts";
import { knownErrors } from "./errors.ts";
import { clusterKind } from "./kinds.ts";
import { status } from "./status.ts";

export async function diagnose(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { phase, message } = status(subject);
  if (phase === "ready") return undefined;
  if (isTerminating(subject.object)) return troubleDeleting(subject, reader);
  const trouble = await brokerTrouble(subject.object, reader);
  if (trouble) return trouble;
  if (phase !== "retrying") return undefined;
  const failing = {
    code: "declare-failing",
    summary: "the operator fails to declare it in RabbitMQ",
    words: message,
    advice: [retryAdvice(subject, "Once the cause is mended, ask for a new pass:")],
  };
  return refined(failing, knownErrors);
}

async function troubleDeleting(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { object } = subject;
  if (!holdsOwnFinalizer(subject)) return undefined;
  // Where the cluster is gone or stopped, the operator simply drops its finalizer.
  const trouble = await brokerTrouble(object, reader);
  if (trouble && (trouble.code === "namespace-not-allowed" || brokerOf(object).kind !== clusterKind))
    return trouble;

  const event = await failedDeletion(object, reader);
  if (!event) return failedBeforeDeleting(subject);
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

/** A pass that fails before it calls the broker leaves no Event of the deletion, only its condition. */
function failedBeforeDeleting(subject: Subject): Cause | undefined {
  const words = status(subject).message;
  if (words === undefined) return undefined;
  const failing = {
    code: "deletion-failing",
    summary: "it is not deleted yet, and the operator's last report on it is an error",
    words,
    advice: [mendAsReported, retryAdvice(subject, "Then ask for a new pass:")],
  };
  return refined(failing, knownErrors);
}

const eventsByUid = new WeakMap<KubeObject[], Map<string | undefined, KubeObject>>();

/** The only trace of a failed deletion; its cause goes to the operator's log alone. */
async function failedDeletion(object: KubeObject, reader: CachedReader): Promise<KubeObject | undefined> {
  const events = await reader.all(coreKinds.event, namespaceOf(object), "reason=FailedDelete");
  if (events === "forbidden") return undefined;
  const index =
    eventsByUid.get(events) ?? new Map(events.map((event) => [textAt(event, "involvedObject.uid"), event]));
  eventsByUid.set(events, index);
  return index.get(uidOf(object));
}
