import { isTrueAt, objectAt, textAt } from "../../base/values.ts";
import { isTerminating } from "../../k8s/objects.ts";
import type { Cause } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import { holdsOwnFinalizer } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";
import { mendAsReported } from "../shared/causes.ts";
import { refined } from "../shared/known-errors.ts";
import { retryAdvice } from "../shared/naming.ts";
import { diagnoseBinding } from "./binding/diagnosis.ts";
import { brokerOf, brokerTrouble, whyBrokerIsSkipped } from "./broker.ts";
import { knownErrors } from "./errors.ts";
import { failedDeletion } from "./events.ts";
import { bindingKind, clusterKind, queueKind, superStreamKind } from "./kinds.ts";
import { nestedArguments } from "./parameters.ts";
import { ownSecretTrouble } from "./secrets.ts";
import { hasDeclared, status } from "./status.ts";

/** The operator does not look at a ready object again by itself, so its status outlives what it depends on. */
export async function diagnose(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { phase, message } = status(subject);
  if (isTerminating(subject.object)) return troubleDeleting(subject, reader);
  const trouble =
    unworkable(subject) ??
    (await brokerTrouble(subject.object, reader)) ??
    (await ownSecretTrouble(subject, reader));
  if (trouble) return trouble;
  if (phase !== "retrying")
    return subject.kind === bindingKind ? diagnoseBinding(subject, reader) : undefined;
  const failing = {
    code: "declare-failing",
    summary: "the operator fails to declare it in RabbitMQ",
    words: message,
    advice: [retryAdvice(subject, "Once the cause is mended, ask for a new pass:")],
  };
  return refined(failing, knownErrors);
}

/** Specs that the API server admits, and on which the operator then says nothing. */
function unworkable({ kind, object }: Subject): Cause | undefined {
  if (hasDeclared(object)) return undefined;
  const nested = kind === queueKind ? nestedArguments(objectAt(object, "spec")) : undefined;
  if (nested) {
    const advice = [{ say: "Deprovision it, and create it again without that argument." }];
    return { code: "spec-unworkable", summary: nested, advice };
  }
  if (kind !== superStreamKind || brokerOf(object).kind === clusterKind) return undefined;
  return {
    code: "spec-unworkable",
    summary: "the operator declares no super stream through a connection Secret",
    advice: [{ say: "Deprovision it, and create it again with the name of a RabbitmqCluster." }],
  };
}

async function troubleDeleting(subject: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { object } = subject;
  if (!holdsOwnFinalizer(subject)) return undefined;
  const isSkipped = (await whyBrokerIsSkipped(object, reader)) !== undefined;
  const trouble =
    (isSkipped ? undefined : await brokerTrouble(object, reader)) ??
    (await ownSecretTrouble(subject, reader));
  if (trouble) return trouble;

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
