// A provider deletes the real resource even when its finalizer is gone, and a composite makes again what is taken
// from it. So the whole tree is paused and never unpaused, each resource is set to be kept, and the objects are
// dropped from the bottom up.

import { second } from "../../base/duration.ts";
import { objectsAt } from "../../base/values.ts";
import { briefListOf, listOf } from "../../base/words.ts";
import {
  annotationOf,
  conditionOf,
  isTerminating,
  type KubeObject,
  refOf,
  uidOf,
} from "../../k8s/objects.ts";
import { setAnnotations } from "../../k8s/patch.ts";
import { foreignFinalizers, holdsOwnFinalizer, type Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { done, patchUnchanged, type Step } from "../interface/steps.ts";
import { removeFinalizersThenDelete } from "../shared/finalizers.ts";
import { labelFor } from "../shared/naming.ts";
import { abandoningKey, externalNameKey, pausedKey } from "./keys.ts";
import { policyFields, setSpec } from "./policy.ts";
import { hasBegunCreating, isCreationUnknown, isPaused, syncedOf } from "./status.ts";
import { foreignIn, hiddenIn, ownersOf, subjectsIn, treeOf } from "./tree.ts";
import { adviceOnUsages, describeUsages, isInUse, usagesOf } from "./usages.ts";

/** Counted from the time in the object, so that any number of objects wait it out together. */
const silentAfter = 20 * second;

function hasStopped(object: KubeObject): boolean {
  return syncedOf(object)?.reason === "ReconcilePaused";
}

/** A pause is in force only once the controller reports it. Until then a pass may be in flight. */
export function pause(subject: Subject, { now }: CachedReader): Step {
  const { kind, object } = subject;
  const pausedAt = isPaused(object) ? Date.parse(annotationOf(object, abandoningKey) ?? "") : Number.NaN;
  const marks = { [pausedKey]: "true", [abandoningKey]: new Date(now).toISOString() };
  const patch = [
    ...(Number.isNaN(pausedAt) ? setAnnotations(object, marks) : []),
    ...(kind.isComposite ? [] : setSpec(object, policyFields(object, "retain"))),
  ];
  if (patch.length > 0) {
    const does = kind.isComposite ? "pause it" : "pause it, and set it to be kept";
    return patchUnchanged(kind, object, does, patch);
  }
  if (hasStopped(object) || Math.abs(now - pausedAt) >= silentAfter) return done;
  return {
    action: "wait",
    for: `${labelFor(subject)} to pause`,
    atMost: second,
    until: { ref: refOf(kind, object), holds: (present) => present === undefined || hasStopped(present) },
  };
}

export async function abandon(subject: Subject, reader: CachedReader): Promise<Step> {
  const { object } = subject;
  const [owners, nodes] = await Promise.all([ownersOf(subject, reader), treeOf(subject, reader)]);
  const hidden = owners === "forbidden" ? ["its composite or claim"] : hiddenIn(nodes);
  if (hidden.length > 0) return { action: "refuse", reason: `you may not read ${briefListOf(hidden)}` };
  if (isInUse(object) && !isTerminating(object)) {
    const usages = await usagesOf(subject, reader);
    const reason = `it is protected by ${describeUsages(usages)}`;
    return { action: "refuse", reason, advice: adviceOnUsages(subject, usages) };
  }

  // The engine has made sure that each live owner is being abandoned too.
  const live = (visible(owners) ?? []).filter((owner) => !isTerminating(owner.object));
  const pausing = [subject, ...live].map((each) => pause(each, reader));
  const next =
    pausing.find(({ action }) => action === "patch") ?? pausing.find(({ action }) => action === "wait");
  if (next) return next;

  const part = subjectsIn(nodes).find((each) => holdsOwnFinalizer(each) || !isTerminating(each.object));
  if (part) return { action: "wait", for: `${labelFor(part)} to be abandoned first`, atMost: second };
  const [other] = foreignIn(nodes);
  if (other === undefined) return removeFinalizersThenDelete(subject);
  const value = objectsAt(other.object, "metadata.ownerReferences").filter(
    ({ uid }) => uid !== uidOf(object),
  );
  return patchUnchanged(other.kind, other.object, `release ${other.label}`, [
    { op: "add", path: "/metadata/ownerReferences", value },
  ]);
}

export async function cautions(subject: Subject, reader: CachedReader): Promise<string[]> {
  const { kind, object } = subject;
  const label = labelFor(subject);
  if (kind.isComposite) {
    const others = foreignIn(await treeOf(subject, reader)).map((other) => other.label);
    const sentence = `${label} also made ${briefListOf(others)}, left in the cluster with no owner and no record`;
    return others.length > 0 ? [sentence] : [];
  }
  const holders = foreignFinalizers(subject);
  const isUnnamed = hasBegunCreating(object) && annotationOf(object, externalNameKey) === undefined;
  return [
    conditionOf(object, "Ready")?.reason === "Deleting" &&
      `the provider has already asked for ${label} to be deleted, so its service may be gone`,
    (isCreationUnknown(object) || isUnnamed) &&
      `nobody knows whether ${label} was created, or under which name, so its record may not lead to it`,
    holders.length > 0 &&
      `${label} stays until ${listOf(holders)} is removed; until then, unpausing it with its old policy destroys its service`,
  ].filter((sentence) => typeof sentence === "string");
}
