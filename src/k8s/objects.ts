import { type JsonObject, numberAt, objectAt, objectsAt, textAt, textsAt, timeAt } from "../base/values.ts";

export interface Kind {
  /** Empty for the core group. */
  group: string;
  version: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  /** Where two kinds share a resource: this one is the objects that have the label, or those that lack it. */
  subset?: { label: string; isPresent: boolean };
}

/** Read it through the functions here and in `base/values.ts`, which expect nothing of it. */
export type KubeObject = JsonObject;

/** Where one object lives. The namespace is ignored for a cluster-scoped kind. */
export interface ObjectRef {
  kind: Kind;
  namespace?: string;
  name: string;
}

function coreKind(kind: string, namespaced: boolean): Kind {
  return { group: "", version: "v1", kind, plural: `${kind.toLowerCase()}s`, namespaced };
}

export const coreKinds = {
  configMap: coreKind("ConfigMap", true),
  event: coreKind("Event", true),
  namespace: coreKind("Namespace", false),
  secret: coreKind("Secret", true),
} as const;

export function apiVersionOf(kind: Kind): string {
  return kind.group === "" ? kind.version : `${kind.group}/${kind.version}`;
}

/** The name that kubectl cannot mistake: several groups have `serviceinstances`. */
export function qualifiedPlural(kind: Kind): string {
  return kind.group === "" ? kind.plural : `${kind.plural}.${kind.group}`;
}

/** An object to create. Of `metadata`, nothing but these four fields is taken. */
export function manifestOf(
  kind: Kind,
  metadata: Omit<ObjectRef, "kind"> & { labels?: JsonObject; annotations?: JsonObject },
  spec: JsonObject,
): KubeObject {
  const { name, namespace, labels, annotations } = metadata;
  return {
    apiVersion: apiVersionOf(kind),
    kind: kind.kind,
    metadata: { name, namespace, labels, annotations },
    spec,
  };
}

export function refOf(kind: Kind, object: KubeObject): ObjectRef {
  return { kind, namespace: namespaceOf(object), name: nameOf(object) };
}

export function nameOf(object: KubeObject): string {
  return textAt(object, "metadata.name") ?? "";
}

export function namespaceOf(object: KubeObject): string | undefined {
  return textAt(object, "metadata.namespace");
}

export function uidOf(object: KubeObject): string {
  return textAt(object, "metadata.uid") ?? "";
}

export function resourceVersionOf(object: KubeObject): string {
  return textAt(object, "metadata.resourceVersion") ?? "";
}

export function generationOf(object: KubeObject): number | undefined {
  return numberAt(object, "metadata.generation");
}

export function finalizersOf(object: KubeObject): string[] {
  return textsAt(object, "metadata.finalizers");
}

export function createdAt(object: KubeObject): number | undefined {
  return timeAt(object, "metadata.creationTimestamp");
}

export function deletionRequestedAt(object: KubeObject): number | undefined {
  return timeAt(object, "metadata.deletionTimestamp");
}

export function isTerminating(object: KubeObject): boolean {
  return textAt(object, "metadata.deletionTimestamp") !== undefined;
}

export function annotationOf(object: KubeObject, key: string): string | undefined {
  return entryOf(object, "metadata.annotations", key);
}

export function withAnnotations(object: KubeObject, added: Record<string, string>): KubeObject {
  const annotations = { ...objectAt(object, "metadata.annotations"), ...added };
  return { ...object, metadata: { ...objectAt(object, "metadata"), annotations } };
}

export function labelOf(object: KubeObject, key: string): string | undefined {
  return entryOf(object, "metadata.labels", key);
}

function entryOf(object: KubeObject, path: string, key: string): string | undefined {
  const value = objectAt(object, path)?.[key];
  return typeof value === "string" ? value : undefined;
}

/** The owner reference marked as the controller, if any. */
export function controllerOf(object: KubeObject): JsonObject | undefined {
  return objectsAt(object, "metadata.ownerReferences").find((owner) => owner.controller === true);
}

export interface Condition {
  status: string;
  reason?: string;
  message?: string;
  since?: number;
}

export function conditionOf(object: KubeObject, type: string): Condition | undefined {
  const condition = objectsAt(object, "status.conditions").find((entry) => entry.type === type);
  return (
    condition && {
      status: textAt(condition, "status") ?? "Unknown",
      reason: textAt(condition, "reason"),
      message: textAt(condition, "message"),
      since: timeAt(condition, "lastTransitionTime"),
    }
  );
}

/** In any version. */
export function isOfKind(object: { apiVersion?: unknown; kind?: unknown }, kind: Kind): boolean {
  const apiVersion = textAt(object, "apiVersion") ?? "";
  return object.kind === kind.kind && apiVersion.split("/").slice(0, -1).join("/") === kind.group;
}

export function isInSubset(object: KubeObject, { subset }: Kind): boolean {
  return subset === undefined || (labelOf(object, subset.label) !== undefined) === subset.isPresent;
}

export function subsetSelector({ subset }: Kind): string | undefined {
  return subset && `${subset.isPresent ? "" : "!"}${subset.label}`;
}
