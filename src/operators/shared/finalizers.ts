import { svcat } from "../../base/advice.ts";
import { formatAge, minute } from "../../base/duration.ts";
import { createdAt, deletionRequestedAt, isTerminating } from "../../k8s/objects.ts";
import { removeFinalizers } from "../../k8s/patch.ts";
import { holdsOwnFinalizer, type Subject } from "../interface/kinds.ts";
import { deleteUnchanged, done, patchUnchanged, type Step } from "../interface/steps.ts";
import { argumentsFor } from "./naming.ts";

export function removeOwnFinalizers({ kind, object }: Subject): Step {
  const patch = removeFinalizers(object, ...kind.finalizers);
  return patchUnchanged(kind, object, "remove the operator's finalizer", patch);
}

/** If the operator restores its finalizer between the two writes, the delete conflicts and all starts over. */
export function removeFinalizersThenDelete(resource: Subject): Step {
  if (holdsOwnFinalizer(resource)) return removeOwnFinalizers(resource);
  return isTerminating(resource.object) ? done : deleteUnchanged(resource);
}

const stalledAfter = 10 * minute;

/**
 * Nothing keeps a service whose deletion has been accepted. Abandoning it is only of use once that
 * deletion has plainly stalled.
 */
export function refuseWhileDeleting(resource: Subject, platform: string, now: number): Step | undefined {
  const { object } = resource;
  const age = now - (deletionRequestedAt(object) ?? createdAt(object) ?? 0);
  if (age >= stalledAfter) return undefined;
  return {
    action: "refuse",
    reason: `${platform} is already deleting it, and that cannot be called back`,
    advice: [
      {
        say: `Let it finish. If it has not in ${formatAge(stalledAfter - age)}, it can be abandoned:`,
        run: svcat("describe", ...argumentsFor(resource)),
      },
    ],
  };
}
