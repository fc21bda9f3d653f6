import { Failure } from "../../base/errors.ts";
import { isTerminating } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { holdsOwnFinalizer } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";
import { done, type Step } from "../interface/steps.ts";
import { refusalFor, refuseToDeleteOthersSecret } from "../shared/causes.ts";
import { refuseWhileDeleting, removeFinalizersThenDelete } from "../shared/finalizers.ts";
import { labelFor } from "../shared/naming.ts";
import { hasLostFinalizer, liftProtection, lostFinalizer } from "./diagnosis.ts";
import { instanceKind, isDeletionPrevented, preventDeletion } from "./kinds.ts";
import { facts, runningOperation } from "./status.ts";

const protection = `it is protected by the annotation ${preventDeletion}`;

function isProtected({ kind, object }: Subject): boolean {
  return kind === instanceKind && isDeletionPrevented(object);
}

/** The operator deletes only what it sees terminating with its own finalizer on, whatever else holds it. */
export function abandon(subject: Subject, reader: CachedReader): Step {
  const { object } = subject;
  if (isTerminating(object) && !holdsOwnFinalizer(subject)) return done;
  // Before the first write: the webhook would reject only the second, leaving the finalizer off.
  if (isProtected(subject))
    return { action: "refuse", reason: protection, advice: [liftProtection(subject)] };
  const isDeleting = runningOperation(object) === "delete";
  return (
    (isDeleting ? refuseWhileDeleting(subject, "Service Manager", reader.now) : undefined) ??
    removeFinalizersThenDelete(subject)
  );
}

export function cautions(subject: Subject): string[] {
  return runningOperation(subject.object) === "delete"
    ? [`Service Manager has accepted the deletion of ${labelFor(subject)}, and may yet carry it out`]
    : [];
}

export async function checkDeletion(subject: Subject, reader: CachedReader): Promise<void> {
  await refuseToDeleteOthersSecret(subject, facts(subject).secretName, reader);
  if (hasLostFinalizer(subject)) throw refusalFor(subject, lostFinalizer(subject));
  if (!isProtected(subject) || isTerminating(subject.object)) return;
  throw new Failure(`${labelFor(subject)} cannot be deleted: ${protection}`, {
    advice: [liftProtection(subject)],
  });
}
