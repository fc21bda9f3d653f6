// Reading the objects around the one in hand.

import { coreKinds, isTerminating, type KubeObject, namespaceOf, type ObjectRef } from "../../k8s/objects.ts";
import type { ServiceKind, Subject } from "../interface/kinds.ts";
import { type CachedReader, type Forbidden, visible } from "../interface/reader.ts";

/** The object with its kind, if it exists and may be read. */
export async function findSubject(
  ref: (ObjectRef & { kind: ServiceKind }) | undefined,
  reader: CachedReader,
): Promise<Subject | undefined> {
  const object = ref && visible(await reader.find(ref));
  return ref && object && { kind: ref.kind, object };
}

export function asSubjects(kind: ServiceKind, objects: KubeObject[] | Forbidden): Subject[] | Forbidden {
  return objects === "forbidden" ? objects : objects.map((object) => ({ kind, object }));
}

/** The Namespace that the object is in, if that may be read. */
export async function findNamespaceOf(
  object: KubeObject,
  reader: CachedReader,
): Promise<KubeObject | undefined> {
  return visible(await reader.find({ kind: coreKinds.namespace, name: namespaceOf(object) ?? "" }));
}

/** Whether it still takes objects, as far as the user can see. */
export async function isOpenNamespace(name: string | undefined, reader: CachedReader): Promise<boolean> {
  const found = await reader.find({ kind: coreKinds.namespace, name: name ?? "" });
  return found === "forbidden" || (found !== undefined && !isTerminating(found));
}
