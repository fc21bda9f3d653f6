import { second } from "../../base/duration.ts";
import { conditionOf, isTerminating, type KubeObject, refOf } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { holdsOwnFinalizer } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";
import { done, type Step } from "../interface/steps.ts";
import { refuseWhileDeleting, removeFinalizersThenDelete } from "../shared/finalizers.ts";
import { labelFor } from "../shared/naming.ts";
import { isUsable, lastReasonOf, runningOperation } from "./conditions.ts";
import { instanceKind } from "./kinds.ts";
import { isProtected, liftProtection, protection } from "./protection.ts";
import { rotatedOutCopies, rotationCondition } from "./rotated-out.ts";
import { hideId, isIdHidden } from "./service-id.ts";

/** A rotation that has not made its copy by then has a silent operator. */
const longestPreparation = 20 * second;

/** The operator deletes only what it sees terminating with its own finalizer on, whatever else holds it. */
export async function abandon(subject: Subject, reader: CachedReader): Promise<Step> {
  const { object } = subject;
  if (isTerminating(object) && !holdsOwnFinalizer(subject)) return done;
  // Before the first write: the webhook would reject only the second, leaving the finalizer off.
  if (isProtected(subject))
    return { action: "refuse", reason: protection, advice: [liftProtection(subject)] };
  const isDeleting = runningOperation(object) === "delete";
  return (
    (isDeleting ? refuseWhileDeleting(subject, "Service Manager", reader.now) : undefined) ??
    (await waitForCopies(subject, reader)) ??
    dropObject(subject)
  );
}

/** Where the operator restores its finalizer sooner than our deletion arrives, it is made to stop. */
export function dropObject(subject: Subject): Step {
  const { kind, object } = subject;
  const step = removeFinalizersThenDelete(subject);
  // A usable instance at rest does not get the finalizer back, and hiding its ID would break its bindings.
  const canHide = runningOperation(object) === undefined && !(kind === instanceKind && isUsable(object));
  return step.action === "delete" && canHide && !isIdHidden(subject)
    ? { ...step, ifConflict: hideId(subject) }
    : step;
}

async function waitForCopies(binding: Subject, reader: CachedReader): Promise<Step | undefined> {
  if (isMakingCopy(binding.object, reader.now))
    return { action: "wait", for: "its rotation to set the old credentials aside", atMost: second };
  const copy = (await rotatedOutCopies(binding, reader)).find(
    (each) => !isTerminating(each.object) || holdsOwnFinalizer(each),
  );
  if (copy === undefined) return undefined;
  const { kind } = copy;
  const holds = (object: KubeObject | undefined): boolean =>
    object === undefined || (isTerminating(object) && !holdsOwnFinalizer({ kind, object }));
  return {
    action: "wait",
    for: `its rotated-out copy, ${labelFor(copy)}, to be abandoned first`,
    until: { ref: refOf(kind, copy.object), holds },
  };
}

function isMakingCopy(binding: KubeObject, now: number): boolean {
  const { reason, since = 0 } = conditionOf(binding, rotationCondition) ?? {};
  return reason === "Preparing" && now - since < longestPreparation && !isTerminating(binding);
}

export async function cautions(subject: Subject): Promise<string[]> {
  const { object } = subject;
  const label = labelFor(subject);
  if (runningOperation(object) === "delete")
    return [`Service Manager has accepted the deletion of ${label}, and may yet carry it out`];
  // Service Manager refuses for the sake of bindings before it calls the broker.
  const isForBindings = /existing bindings/.test(conditionOf(object, "Succeeded")?.message ?? "");
  return lastReasonOf(object) === "DeleteFailed" && !isForBindings ? [deletionMayRepeat(subject)] : [];
}

export function deletionMayRepeat(subject: Subject): string {
  return `a deletion of ${labelFor(subject)} has failed: after a 5xx or a timeout of the broker, Service Manager repeats it by itself for up to 7 days, and nothing in the cluster can stop that`;
}
