import { objectsAt, textAt } from "../../base/values.ts";
import {
  annotationOf,
  controllerOf,
  coreKinds,
  type KubeObject,
  nameOf,
  namespaceOf,
  uidOf,
} from "../../k8s/objects.ts";
import { type PatchOperation, setAnnotations } from "../../k8s/patch.ts";
import type { ServiceKind, Subject } from "../interface/kinds.ts";
import { type CachedReader, type Forbidden, visible } from "../interface/reader.ts";
import type { DeletionPolicy } from "../interface/retention.ts";
import { patchUnchanged, type Step } from "../interface/steps.ts";
import { asSubjects } from "../shared/finding.ts";
import { labelFor } from "../shared/naming.ts";
import {
  bindingKind,
  exchangeKind,
  permissionKinds,
  queueKind,
  routeKind,
  superStreamKind,
  userKind,
} from "./kinds.ts";

/** Marks a stream that is retained only because its super stream was abandoned. */
const retainedByAbandonKey = "kubectl-svcat/retained-by-abandon";

const ownedKinds = new Map<ServiceKind, ServiceKind[]>([
  [superStreamKind, [queueKind, exchangeKind, routeKind]],
  [userKind, permissionKinds],
  [bindingKind, [...permissionKinds, exchangeKind, routeKind]],
]);

function controllerUidOf(object: KubeObject): string | undefined {
  return textAt(controllerOf(object), "uid");
}

/** What the garbage collector deletes along with this object. */
export async function partsOf(
  { kind, object }: Subject,
  reader: CachedReader,
): Promise<Subject[] | Forbidden> {
  const lists = await Promise.all(
    (ownedKinds.get(kind) ?? []).map(async (kind) =>
      asSubjects(kind, await reader.where(kind, namespaceOf(object), controllerUidOf, uidOf(object))),
    ),
  );
  return lists.includes("forbidden") ? "forbidden" : (lists as Subject[][]).flat();
}

export async function superStreamOf({ object }: Subject, reader: CachedReader): Promise<Subject | undefined> {
  const owner = controllerOf(object);
  const name = textAt(owner, "name");
  if (owner?.kind !== superStreamKind.kind || name === undefined) return undefined;
  const found = visible(await reader.find({ kind: superStreamKind, namespace: namespaceOf(object), name }));
  return found && uidOf(found) === owner.uid ? { kind: superStreamKind, object: found } : undefined;
}

function anchorIndex({ object }: Subject): number {
  return objectsAt(object, "metadata.ownerReferences").findIndex(
    (owner) => owner.kind === coreKinds.namespace.kind,
  );
}

export function isAnchored(part: Subject): boolean {
  return anchorIndex(part) >= 0;
}

/**
 * The operator restores its own owner reference, even while the owner is being deleted, but leaves others
 * alone; and an object is collected only once all of its owners are gone.
 */
export function anchor(part: Subject, namespace: KubeObject): Step {
  const owner = {
    apiVersion: "v1",
    kind: coreKinds.namespace.kind,
    name: nameOf(namespace),
    uid: uidOf(namespace),
  };
  return patchUnchanged(part.kind, part.object, `make its namespace a second owner of ${labelFor(part)}`, [
    { op: "add", path: "/metadata/ownerReferences/-", value: owner },
  ]);
}

function setPolicy({ object }: Subject, policy: DeletionPolicy): PatchOperation[] {
  return [
    { op: "replace", path: "/spec/deletionPolicy", value: policy },
    ...setAnnotations(object, { [retainedByAbandonKey]: policy === "retain" ? "true" : undefined }),
  ];
}

/** Its namespace is about to own it, and would otherwise take its messages along. */
export function retainStream(part: Subject): Step {
  return patchUnchanged(part.kind, part.object, `retain ${labelFor(part)}`, setPolicy(part, "retain"));
}

/** Undoes both `anchor` and `retainStream`. */
export function unanchor(part: Subject): Step {
  return patchUnchanged(part.kind, part.object, `leave ${labelFor(part)} to its super stream`, [
    { op: "remove", path: `/metadata/ownerReferences/${anchorIndex(part)}` },
    ...(annotationOf(part.object, retainedByAbandonKey) === undefined ? [] : setPolicy(part, "delete")),
  ]);
}
