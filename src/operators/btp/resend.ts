// The two ways to make the operator send an instance to Service Manager again.

import { isTrueAt, valueAt } from "../../base/values.ts";
import { type KubeObject, refOf } from "../../k8s/objects.ts";
import type { PatchOperation } from "../../k8s/patch.ts";
import type { ReadSession } from "../interface/reader.ts";
import { changeStatus, mayPatchStatus, outdatedConditions } from "./conditions.ts";
import { instanceKind } from "./kinds.ts";
import { dropSpentNote, noteFormerPlan, requestedPlanOf } from "./plan-in-force.ts";

/** Absent and false mean the same, yet the operator takes a change from one to the other for a new spec. */
const switches = ["watchParametersFromChanges", "shared"];

/** Whoever may patch the status can point an object at any service, so developers do without. */
export async function resend(
  instance: KubeObject,
  session: ReadSession,
): Promise<{ patch: PatchOperation[]; statusPatch?: PatchOperation[] }> {
  const field = switches.find((name) => !isTrueAt(instance.spec, name));
  if (field === undefined || (await mayPatchStatus(session, refOf(instanceKind, instance)))) {
    const changes = { forceReconcile: true, conditions: outdatedConditions(instance) };
    return { patch: dropSpentNote(instance), statusPatch: [changeStatus(instance, changes)] };
  }
  const path = `/spec/${field}`;
  const flip: PatchOperation =
    valueAt(instance.spec, field) === undefined ? { op: "add", path, value: false } : { op: "remove", path };
  return { patch: [flip, ...noteFormerPlan(instance, requestedPlanOf(instance))] };
}
