import { Failure } from "../../base/errors.ts";
import { conditionOf, isTerminating, refOf } from "../../k8s/objects.ts";
import type { UnfinishedDeletion } from "../interface/deletion.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { refusalFor, refuseToDeleteOthersSecret } from "../shared/causes.ts";
import { labelFor, labelsFor } from "../shared/naming.ts";
import { isUsable, lastReasonOf, runningOperation } from "./conditions.ts";
import { interruption } from "./diagnosis/interrupted.ts";
import { isProtected, liftProtection, protection } from "./protection.ts";
import { originalNameOf, rotatedOutCopies, rotationCondition } from "./rotated-out.ts";
import { serviceIdOf } from "./service-id.ts";
import { facts } from "./status.ts";

export async function checkDeletion(subject: Subject, reader: CachedReader): Promise<void> {
  if (isTerminating(subject.object)) return;
  const halfDone = interruption(subject);
  if (halfDone) throw refusalFor(subject, halfDone);
  await refuseToDeleteOthersSecret(subject, facts(subject).secretName, reader);
  if (!isProtected(subject)) return;
  throw new Failure(`${labelFor(subject)} cannot be deleted: ${protection}`, {
    advice: [liftProtection(subject)],
  });
}

export async function deletedWith(subject: Subject, reader: CachedReader): Promise<string[]> {
  const { kind, object } = subject;
  const copies = await rotatedOutCopies(subject, reader);
  if (copies.length > 0) return [`the rotated-out credentials of ${labelsFor(copies)}`];
  const name = originalNameOf(object);
  const original =
    name === undefined ? undefined : visible(await reader.find({ ...refOf(kind, object), name }));
  return original && conditionOf(original, rotationCondition) && !isUsable(original)
    ? [`the credentials that ${labelFor({ kind, object: original })} hands out until its rotation succeeds`]
    : [];
}

/** The operator clears the ID before it lets go, except after an asynchronous deletion, whose end it does not report. */
export function unfinishedDeletion(subject: Subject): UnfinishedDeletion | undefined {
  const { object } = subject;
  if (serviceIdOf(subject) === undefined || runningOperation(object) === "delete") return undefined;
  return lastReasonOf(object) === "DeleteFailed"
    ? { state: "remains", why: "its finalizer was removed while the deletion was failing" }
    : { state: "unknown", why: "the operator reported no deletion" };
}
