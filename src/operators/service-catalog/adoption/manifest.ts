import { type JsonObject, objectAt } from "../../../base/values.ts";
import type { Selection } from "../../../catalog/selection.ts";
import { type KubeObject, manifestOf, type ObjectRef } from "../../../k8s/objects.ts";
import { scopeOfEntry } from "../catalog/entries.ts";
import { fieldsFor, namesOf } from "../provisioning/naming.ts";
import { holdFor, ownParametersFrom, type Purpose } from "./hold.ts";

export interface HeldInstance {
  purpose: Purpose;
  ref: ObjectRef;
  externalId: string;
  selection: Selection;
  /** Labels, annotations and parameters are taken from here. */
  like?: KubeObject;
  annotations: Record<string, string>;
}

/** What was true only of the old object. */
const outdated =
  /^(servicecatalog\.k8s\.io\/|kubectl\.kubernetes\.io\/last-applied|kubectl-svcat\/(retry-state|rotating)$)/;
/** Elsewhere these would have Helm claim an object that is not in its release. */
const helmsClaim = /^(meta\.helm\.sh\/|app\.kubernetes\.io\/managed-by$)/;

function carriedOver(ref: ObjectRef, like: KubeObject, path: string): JsonObject {
  const { name, namespace } = objectAt(like, "metadata") ?? {};
  const hasMoved = name !== ref.name || namespace !== ref.namespace;
  return Object.fromEntries(
    Object.entries(objectAt(like, path) ?? {}).filter(
      ([key]) => !outdated.test(key) && !(hasMoved && helmsClaim.test(key)),
    ),
  );
}

/** A new object with the labels and annotations of `like`. */
export function carriedManifest(
  ref: ObjectRef,
  like: KubeObject,
  spec: JsonObject,
  added: Record<string, string>,
): KubeObject {
  const labels = carriedOver(ref, like, "metadata.labels");
  const annotations = { ...carriedOver(ref, like, "metadata.annotations"), ...added };
  return manifestOf(ref.kind, { ...ref, labels, annotations }, spec);
}

export function heldManifest(held: HeldInstance): KubeObject {
  const { purpose, ref, externalId, selection, like = {} } = held;
  const spec = {
    ...fieldsFor(namesOf(selection.plan, selection.portable ? "ExternalName" : "Name")),
    externalID: externalId,
    parameters: objectAt(like, "spec.parameters"),
    parametersFrom: [holdFor(purpose), ...ownParametersFrom(like)],
  };
  return carriedManifest(ref, like, spec, held.annotations);
}

/** What the status of a provisioned instance says of the plan that the broker has it on. */
export function planProperties(
  { class: owner, plan }: Selection,
  known: { id?: string; name?: string } = {},
): JsonObject {
  const { planField } = scopeOfEntry(owner);
  return {
    // The CRD requires these two even of a namespaced plan.
    clusterServicePlanExternalID: "",
    clusterServicePlanExternalName: "",
    [`${planField}ExternalID`]: known.id ?? plan.externalId,
    [`${planField}ExternalName`]: known.name ?? plan.name,
  };
}
