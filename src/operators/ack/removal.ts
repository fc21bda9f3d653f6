import { textAt } from "../../base/values.ts";
import { controllerOf, isTerminating } from "../../k8s/objects.ts";
import { setAnnotations } from "../../k8s/patch.ts";
import type { DeletionVerdict } from "../interface/deletion.ts";
import { foreignFinalizers, type Subject } from "../interface/kinds.ts";
import { patchUnchanged, type Step } from "../interface/steps.ts";
import { removeFinalizersThenDelete } from "../shared/finalizers.ts";
import { labelFor } from "../shared/naming.ts";
import { externalIdOf } from "./identity.ts";
import { isManaged, keys } from "./kinds.ts";
import { status } from "./status.ts";

/** Needs no controller. One that comes back finds no finalizer, and leaves the resource. */
export function abandon(subject: Subject): Step {
  const { kind, object } = subject;
  // Such an object lingers while terminating, and its policy keeps the resource whatever ACK makes of that.
  const lingers = foreignFinalizers(subject).length > 0 && (isManaged(subject) || !isTerminating(object));
  const retain = lingers ? setAnnotations(object, { [keys.deletionPolicy]: "retain" }) : [];
  if (retain.length === 0) return removeFinalizersThenDelete(subject);
  return patchUnchanged(kind, object, `set ${keys.deletionPolicy} to retain`, retain);
}

export async function cautions(subject: Subject): Promise<string[]> {
  const label = labelFor(subject);
  const owner = isTerminating(subject.object) ? undefined : controllerOf(subject.object);
  const isUnidentified = isManaged(subject) && externalIdOf(subject) === undefined;
  return [
    ...(owner
      ? [
          `${label} belongs to the ${textAt(owner, "kind")} ${textAt(owner, "name")}, which may create it again; the new object could take the resource over`,
        ]
      : []),
    ...(isUnidentified
      ? [`ACK has reported no ID for ${label}, so look in AWS for whatever it has created`]
      : []),
  ];
}

/** ACK adds its finalizer before it creates anything, and takes it off again after an error that it will retry. */
export function serviceState(subject: Subject): "never-created" | undefined {
  const { object } = subject;
  const mayHaveOne = isManaged(subject) || isTerminating(object) || externalIdOf(subject) !== undefined;
  return mayHaveOne || status(subject).unseen ? undefined : "never-created";
}

export async function verifyDeletion(subject: Subject): Promise<DeletionVerdict> {
  if (serviceState(subject)) return { state: "deleted" };
  return { state: "unknown", why: "ACK reports no outcome, and may let go while AWS is still deleting" };
}
