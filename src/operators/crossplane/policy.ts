// Two fields decide whether deleting a managed resource deletes the real one. Namespaced kinds have only the list.

import { isDeepStrictEqual } from "node:util";
import { type JsonObject, objectAt, objectsAt, textAt, textsAt, valueAt } from "../../base/values.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import type { PatchOperation } from "../../k8s/patch.ts";
import type { DeletionPolicy } from "../interface/retention.ts";

const allButDelete = ["Observe", "Create", "Update", "LateInitialize"];

/** Undefined for a provider that is older than the field. */
export function actionsOf(object: KubeObject): string[] | undefined {
  const path = "spec.managementPolicies";
  return Array.isArray(valueAt(object, path)) ? textsAt(object, path) : undefined;
}

/** What a deletion does, and the setting that decides it. */
export function decidingSetting(object: KubeObject): { policy: DeletionPolicy; setting: string } {
  const actions = actionsOf(object);
  const legacy = textAt(object, "spec.deletionPolicy");
  const list = `spec.managementPolicies is [${actions?.join(", ")}]`;
  if (actions?.includes("Delete"))
    return {
      policy: "delete",
      setting: legacy === "Orphan" ? `${list}, which overrides spec.deletionPolicy` : list,
    };
  if (actions?.length && !actions.includes("*")) return { policy: "retain", setting: list };
  if (legacy)
    return { policy: legacy === "Orphan" ? "retain" : "delete", setting: `spec.deletionPolicy is ${legacy}` };
  // An empty list only pauses, and a provider that has policies turned off ignores it.
  return { policy: "delete", setting: actions ? list : "no policy is set" };
}

export function policyOf(object: KubeObject): DeletionPolicy {
  return decidingSetting(object).policy;
}

/** The fields of the spec that must change for this policy. No right but that to delete is given or taken. */
export function policyFields(object: KubeObject, policy: DeletionPolicy): JsonObject {
  if (policyOf(object) === policy) return {};
  const actions = actionsOf(object);
  const legacy = textAt(object, "spec.deletionPolicy");
  const allowsAll = actions === undefined || actions.includes("*");
  if (policy === "delete") {
    const isEverything = allButDelete.every((action) => actions?.includes(action));
    const managementPolicies = isEverything ? ["*"] : [...(actions ?? []), "Delete"];
    return {
      ...(legacy === "Orphan" && { deletionPolicy: "Delete" }),
      ...(!allowsAll && actions.length > 0 && { managementPolicies }),
    };
  }
  // The old field also works where the provider has policies turned off.
  if (legacy && !actions?.includes("Delete")) return { deletionPolicy: "Orphan" };
  const others = allowsAll ? allButDelete : actions.filter((action) => action !== "Delete");
  return { managementPolicies: others.length > 0 ? others : ["Observe"] };
}

export function setSpec(object: KubeObject, fields: JsonObject): PatchOperation[] {
  return Object.entries(fields).flatMap(([field, value]): PatchOperation[] =>
    value === undefined || isDeepStrictEqual(objectAt(object, "spec")?.[field], value)
      ? []
      : [{ op: "add", path: `/spec/${field}`, value }],
  );
}

/** Whether a composite applies this field of the spec, and so would put it back. */
export function isSetByComposition(object: KubeObject, field: string): boolean {
  return objectsAt(object, "metadata.managedFields").some(
    (entry) =>
      textAt(entry, "manager")?.startsWith("apiextensions.crossplane.io/composed") &&
      objectAt(entry, "fieldsV1.f:spec")?.[`f:${field}`] !== undefined,
  );
}
