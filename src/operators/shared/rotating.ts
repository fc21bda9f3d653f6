// What the rotations of several operators share.

import { type Advice, svcat } from "../../base/advice.ts";
import { textAt, timeAt, tryParseJson } from "../../base/values.ts";
import type { Access } from "../../k8s/cluster.ts";
import { annotationOf, type Kind, type KubeObject } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { type RotationState, rotatingKey } from "../interface/rotation.ts";
import type { RefuseStep } from "../interface/steps.ts";
import { argumentsFor } from "./naming.ts";

const uuid = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** Undefined when no rotation is under way. A damaged annotation counts as none. */
export function rotationOf(binding: KubeObject): RotationState | undefined {
  const stored = tryParseJson(annotationOf(binding, rotatingKey) ?? "");
  const [id, from, at] = [textAt(stored, "id"), textAt(stored, "from"), timeAt(stored, "at")];
  return id && uuid.test(id) && from && at ? { id, from, at: new Date(at).toISOString() } : undefined;
}

/** The ending of the names that a rotation gives. */
export function suffixOf({ id }: RotationState): string {
  return id.slice(0, 8);
}

export function finishRotation(binding: Subject): Advice {
  return { say: "Finish the rotation:", run: svcat("rotate", ...argumentsFor(binding)) };
}

export function rightsTo(verbs: string[], kind: Kind, namespace: string | undefined): Access[] {
  return verbs.map((verb) => ({ verb, kind, namespace }));
}

export const sameCredentials: RefuseStep = {
  action: "refuse",
  reason: "the broker gave the new binding the same credentials as the old one",
  advice: [{ say: "It shares them among its bindings, so they can be changed only at the service itself." }],
};

export const bindingGone: RefuseStep = { action: "refuse", reason: "the binding has just been deleted" };
