import type { Advice } from "../../base/advice.ts";
import { second } from "../../base/duration.ts";
import type { DeleteOptions } from "../../k8s/cluster.ts";
import {
  type Kind,
  type KubeObject,
  type ObjectRef,
  refOf,
  resourceVersionOf,
  uidOf,
} from "../../k8s/objects.ts";
import type { PatchOperation } from "../../k8s/patch.ts";
import { setAnnotations, unchanged } from "../../k8s/patch.ts";
import type { CachedReader } from "./reader.ts";

/** A change to any object, or on a remote platform. `does` completes "would …" in a dry run: "remove the finalizer". */
export type Write = ClusterWrite | CallStep;

export type ClusterWrite = (PatchStep | CreateStep | DeleteStep) & {
  does: string;
  /** Taken instead when the named admission webhook denies this write. */
  ifDenied?: { by: string; take: ClusterWrite };
  /** It names an object that was just made, which a webhook's cache may lack. A denial is tried again. */
  mayBeEarly?: boolean;
};

/** `patch` must test the UID and whatever the decision rested on. */
type PatchStep = { action: "patch"; ref: ObjectRef; patch: PatchOperation[]; subresource?: "status" };
type CreateStep = { action: "create"; kind: Kind; object: KubeObject };
type DeleteStep = {
  action: "delete";
  ref: ObjectRef;
  options: DeleteOptions;
  /** Taken after a lost race, if the user may, so that the next try does not lose it too. */
  ifConflict?: ClusterWrite;
};

export type Step = Write | WaitStep | { action: "done" } | RefuseStep;

/**
 * A change on a remote platform. No dry run sends it, and one that throws ends the run. The procedure is asked
 * again afterwards, so it must be able to read that the change was made.
 */
export interface CallStep {
  action: "call";
  does: string;
  send(signal: AbortSignal): Promise<void>;
}

/** Ends when the procedure's object changes, or `atMost` milliseconds pass. Then the procedure is asked again. */
export interface WaitStep {
  action: "wait";
  /** Completes "waiting for …". */
  for: string;
  atMost?: number;
  /** Taken once the run's time is up, which would otherwise fail it. */
  ifSilent?: Write | { action: "done" };
  /** Ends when this holds instead, of any object. It is given undefined while there is no such object. */
  until?: { ref: ObjectRef; holds(object: KubeObject | undefined): boolean };
}

export interface RefuseStep {
  action: "refuse";
  reason: string;
  advice?: Advice[];
}

/**
 * Decides from the present state alone (undefined: the object is gone), so that a run which was killed, or
 * lost a race, carries on from wherever things stand. `engine/run-steps.ts` takes the steps.
 */
export type Procedure = (object: KubeObject | undefined, reader: CachedReader) => Step | Promise<Step>;

/** Leave a name unused for this long: a controller may still be writing about the old object, by name. */
export const coolingOff = 1 * second;

export const done: Step = { action: "done" };

export function patchStep(
  kind: Kind,
  object: KubeObject,
  does: string,
  patch: PatchOperation[],
): Extract<Write, { action: "patch" }> {
  return { action: "patch", does, ref: refOf(kind, object), patch };
}

/** Conflicts if anything has changed since the object was read. */
export function patchUnchanged(
  kind: Kind,
  object: KubeObject,
  does: string,
  patch: PatchOperation[],
): Extract<Write, { action: "patch" }> {
  return patchStep(kind, object, does, [...unchanged(object), ...patch]);
}

/** Likewise, through the status subresource. */
export function patchStatus(
  kind: Kind,
  object: KubeObject,
  does: string,
  patch: PatchOperation[],
): ClusterWrite {
  return { ...patchUnchanged(kind, object, does, patch), subresource: "status" };
}

/** Likewise, of annotations. Undefined removes one. */
export function patchAnnotations(
  kind: Kind,
  object: KubeObject,
  does: string,
  values: Record<string, string | undefined>,
): ClusterWrite {
  return patchUnchanged(kind, object, does, setAnnotations(object, values));
}

export function deleteStep(
  kind: Kind,
  object: KubeObject,
  options: Omit<DeleteOptions, "uid"> = {},
): ClusterWrite {
  return {
    action: "delete",
    does: "delete the object",
    ref: refOf(kind, object),
    options: { propagationPolicy: "Background", ...options, uid: uidOf(object) },
  };
}

/** Conflicts if anything has changed since the object was read, as when a finalizer was put back. */
export function deleteUnchanged(
  { kind, object }: { kind: Kind; object: KubeObject },
  propagationPolicy: DeleteOptions["propagationPolicy"] = "Background",
): ClusterWrite {
  return deleteStep(kind, object, { resourceVersion: resourceVersionOf(object), propagationPolicy });
}
