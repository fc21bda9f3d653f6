// The operator deletes by name, whoever declared the thing, and reports success even where it called nobody.

import { svcat } from "../../base/advice.ts";
import { second } from "../../base/duration.ts";
import { Failure } from "../../base/errors.ts";
import { isTerminating, nameOf } from "../../k8s/objects.ts";
import type { DeletionVerdict } from "../interface/deletion.ts";
import { holdsOwnFinalizer, type Subject } from "../interface/kinds.ts";
import { type CachedReader, type Forbidden, type ReadSession, visible } from "../interface/reader.ts";
import { done, type Procedure } from "../interface/steps.ts";
import { labelFor, labelsFor, removalOf } from "../shared/naming.ts";
import { brokerLabel, brokerOf, brokerTrouble, whyBrokerIsSkipped } from "./broker.ts";
import { hasAnswered } from "./errors.ts";
import { messagesAbout, namedAsDeleted } from "./events.ts";
import { bindingKind, clusterKind, isUser, superStreamKind } from "./kinds.ts";
import { partsOf, superStreamOf } from "./ownership.ts";
import { deletionPolicyOf, hasDeclared, status } from "./status.ts";

/** How long a deletion waits to hear whether a new object has declared anything. */
const firstPassTimeout = 10 * second;

/** A user has no settings that could clash with a namesake's, and a super stream declares nothing itself. */
export function mustSpare(subject: Subject): boolean {
  const { kind, object } = subject;
  return !isUser(kind) && kind !== superStreamKind && !isTerminating(object) && !hasDeclared(object);
}

export async function recheck(subject: Subject, session: ReadSession): Promise<Procedure> {
  let deadline: number | undefined;
  return async (object, reader) => {
    const present = object && { ...subject, object };
    if (!present || !mustSpare(present) || !status(present).unseen) return done;
    deadline ??= reader.now + firstPassTimeout;
    if (reader.now >= deadline || (await brokerTrouble(present.object, session.cachedReader()))) return done;
    return { action: "wait", for: "the operator's first pass", atMost: deadline - reader.now };
  };
}

export async function parts(subject: Subject, reader: CachedReader): Promise<Subject[] | Forbidden> {
  return [superStreamKind, bindingKind].includes(subject.kind) ? partsOf(subject, reader) : [];
}

export async function checkDeletion(subject: Subject, reader: CachedReader): Promise<void> {
  if (isTerminating(subject.object)) return;
  const label = labelFor(subject);
  const owner = await superStreamOf(subject, reader);
  if (owner) {
    throw new Failure(`${label} is a part of ${labelFor(owner)}, which would declare it again at once`, {
      advice: [{ say: "To delete the super stream with all its parts:", run: svcat(...removalOf(owner)) }],
    });
  }
  if (subject.kind !== superStreamKind) return;
  const clashing = (visible(await parts(subject, reader)) ?? []).filter(
    (part) => mustSpare(part) && hasAnswered(status(part).message, 400),
  );
  if (clashing.length === 0) return;
  throw new Failure(
    `RabbitMQ refused to declare ${labelsFor(clashing)}, so deleting ${label} could destroy someone else's of the same name`,
    {
      advice: [
        {
          say: "Abandon it, and then deprovision its parts:",
          run: svcat(...removalOf(subject), "--abandon"),
        },
      ],
    },
  );
}

export async function mayOutliveDeletion(
  subject: Subject,
  reader: CachedReader,
): Promise<string | undefined> {
  const { kind, object } = subject;
  if (!hasDeclared(object)) return undefined;
  if (kind !== superStreamKind && !isTerminating(object) && !holdsOwnFinalizer(subject))
    return "the operator's finalizer is gone, so the object vanishes before the operator can act";
  return whyBrokerIsSkipped(object, reader);
}

export async function verifyDeletion(subject: Subject, reader: CachedReader): Promise<DeletionVerdict> {
  const { kind, object } = subject;
  if (deletionPolicyOf(subject) === "retain") return { state: "remains", why: "it was retained meanwhile" };
  const [messages, skipped] = await Promise.all([
    messagesAbout(object, reader),
    whyBrokerIsSkipped(object, reader),
  ]);

  const named = namedAsDeleted(messages);
  const isTelling = nameOf(object) !== kind.kind.toLowerCase();
  if (isTelling && named === kind.kind.toLowerCase()) return { state: "deleted" };
  if (!hasDeclared(object) && kind !== superStreamKind)
    return { state: "unknown", why: "it never declared anything" };
  if (skipped && hasDeclared(object)) return { state: "remains", why: skipped };
  if (isTelling && named === nameOf(object))
    return {
      state: "remains",
      why: "the operator took its RabbitmqCluster to be gone, and did not call RabbitMQ",
    };

  const isPending = messages !== undefined && named === undefined && kind !== superStreamKind;
  if (isPending && messages.has("FailedDelete"))
    return { state: "unknown", why: "the operator's last report is that the deletion failed", isPending };
  const broker = brokerOf(object);
  if (broker.kind === clusterKind && (await reader.find(broker)) === "forbidden") {
    const why = `you may not read the ${brokerLabel(broker)}, and no Event says that RabbitMQ was called`;
    return { state: "unknown", why, isPending };
  }
  return { state: "deleted" };
}
