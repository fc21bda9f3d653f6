// Whether deleting an object deletes its resource, and how to change that.

import { type Advice, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { objectAt, objectsAt, timeAt } from "../../base/values.ts";
import {
  annotationOf,
  coreKinds,
  deletionRequestedAt,
  isTerminating,
  type KubeObject,
  namespaceOf,
} from "../../k8s/objects.ts";
import { addFinalizer, setAnnotations } from "../../k8s/patch.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import type { DeletionPolicy, DeletionPolicyState, Retention } from "../interface/retention.ts";
import { done, patchUnchanged, type Step } from "../interface/steps.ts";
import { abandonAdvice } from "../shared/deletion-advice.ts";
import { argumentsFor, labelFor } from "../shared/naming.ts";
import { externalIdOf } from "./identity.ts";
import { finalizerOf, isManaged, keys, serviceOf } from "./kinds.ts";
import { status } from "./status.ts";

export function isReadOnly(object: KubeObject): boolean {
  return annotationOf(object, keys.readOnly)?.toLowerCase() === "true";
}

/** It has a resource that ACK will neither update nor delete. ACK never puts the finalizer back. */
export function lacksFinalizer(subject: Subject): boolean {
  const { object } = subject;
  if (isManaged(subject) || isTerminating(object) || isReadOnly(object)) return false;
  return externalIdOf(subject) !== undefined;
}

/** The setting on the object itself that decides, as a clause. Only such a one can be relied on. */
function ownSetting(subject: Subject): { policy: DeletionPolicy; because: string } | undefined {
  const { object } = subject;
  if (isReadOnly(object)) return { policy: "retain", because: `the annotation ${keys.readOnly} is true` };
  if (lacksFinalizer(subject)) return { policy: "retain", because: "the object lacks ACK's finalizer" };
  const value = annotationOf(object, keys.deletionPolicy);
  if (value === undefined) return undefined;
  // ACK deletes for this one spelling, and keeps the resource for any other.
  const policy = value === "delete" ? "delete" : "retain";
  return { policy, because: `the annotation ${keys.deletionPolicy} is "${value}"` };
}

export function deletionPolicyOf(subject: Subject): DeletionPolicyState {
  const policy = ownSetting(subject)?.policy ?? "delete";
  return policy === "retain" && wasSetLate(subject.object) ? "retain-requested" : policy;
}

const setLate = "it was told to retain after its deletion began, which a pass under way does not see";

/** The record of field managers says when whoever set the annotation last wrote. */
function wasSetLate(object: KubeObject): boolean {
  const requested = deletionRequestedAt(object);
  if (requested === undefined) return false;
  return objectsAt(object, "metadata.managedFields").some((entry) => {
    const fields = objectAt(entry, "fieldsV1.f:metadata.f:annotations") ?? {};
    return `f:${keys.deletionPolicy}` in fields && (timeAt(entry, "time") ?? 0) > requested;
  });
}

export async function mayOutliveDeletion(subject: Subject): Promise<string | undefined> {
  return deletionPolicyOf(subject) === "retain-requested" ? setLate : undefined;
}

/** What its namespace asks for, as a clause, if that is to retain. */
async function namespaceRetains(
  { kind, object }: Subject,
  reader: CachedReader,
): Promise<string | undefined> {
  const name = namespaceOf(object);
  const namespace = name && visible(await reader.find({ kind: coreKinds.namespace, name }));
  const key = `${serviceOf(kind)}.${keys.deletionPolicy}`;
  const value = namespace ? annotationOf(namespace, key) : undefined;
  if (!value || value === "delete") return undefined;
  return `its namespace has ${key}=${value}, which ACK ignores when it runs without CARM or watches one namespace`;
}

export async function describeDeletion(subject: Subject, reader: CachedReader): Promise<string> {
  if (deletionPolicyOf(subject) === "retain-requested")
    return `the resource MAY BE DELETED in AWS: ${setLate}`;
  const own = ownSetting(subject);
  if (own)
    return `the resource ${own.policy === "retain" ? "stays" : "is DELETED"} in AWS, because ${own.because}`;
  const asked = await namespaceRetains(subject, reader);
  if (asked) return `the resource MAY BE DELETED in AWS: ${asked}`;
  return `the resource is DELETED in AWS, because the object has no annotation ${keys.deletionPolicy} (unless the controller's own default is retain)`;
}

export function setPolicyAdvice(subject: Subject, policy: DeletionPolicy, say: string): Advice {
  return { say, run: svcat("set", "deletion-policy", ...argumentsFor(subject), policy) };
}

export async function checkDeletion(subject: Subject, reader: CachedReader): Promise<void> {
  if (ownSetting(subject) || !isManaged(subject) || isTerminating(subject.object)) return;
  const asked = await namespaceRetains(subject, reader);
  if (asked === undefined) return;
  throw new Failure(`deleting ${labelFor(subject)} may or may not delete its resource: ${asked}`, {
    advice: [
      setPolicyAdvice(subject, "retain", "To keep the resource:"),
      setPolicyAdvice(subject, "delete", "To let it be deleted:"),
    ],
  });
}

export function readoptAdvice(subject: Subject): Advice {
  return abandonAdvice(
    subject,
    "If that resource is yours, let go of the object, and then adopt the orphan:",
  );
}

function next(subject: Subject, policy: DeletionPolicy): Step {
  const { kind, object } = subject;
  if (isTerminating(object) && policy === "retain" && deletionPolicyOf(subject) !== policy) {
    return {
      action: "refuse",
      reason: "its deletion has begun, and ACK does not look at the policy again in a pass that is under way",
      advice: [abandonAdvice(subject, "To stop any further attempt, and record the resource:")],
    };
  }
  if (policy === "delete" && isReadOnly(object)) {
    return {
      action: "refuse",
      reason: "it is read-only, so ACK never deletes its resource",
      advice: [{ say: `If the resource is yours to delete, remove the annotation ${keys.readOnly} first.` }],
    };
  }
  // Without the finalizer, only a status from the time when it had one shows that the resource is its own.
  const restores = lacksFinalizer(subject) && status(subject).phase === "ready";
  if (policy === "delete" && lacksFinalizer(subject) && !restores) {
    const reason = "ACK does not manage its resource, which may be someone else's";
    return { action: "refuse", reason, advice: [readoptAdvice(subject)] };
  }
  const patch = [
    ...setAnnotations(object, { [keys.deletionPolicy]: policy }),
    ...(restores ? [addFinalizer(object, finalizerOf(kind))] : []),
  ];
  if (patch.length === 0) return done;
  return patchUnchanged(kind, object, `set ${keys.deletionPolicy} to ${policy}`, patch);
}

export const retention: Retention = { next };
