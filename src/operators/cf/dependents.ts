import type { ObjectRef } from "../../k8s/objects.ts";
import type { ServiceKind, Subject } from "../interface/kinds.ts";
import type { CachedReader, Forbidden } from "../interface/reader.ts";
import { asSubjects } from "../shared/finding.ts";
import {
  bindingKind,
  clusterSpaceKind,
  clusterSpaceNameOf,
  instanceKind,
  instanceNameOf,
  spaceKind,
  spaceNameOf,
} from "./kinds.ts";

const dependence = new Map([
  [instanceKind, { kind: bindingKind, key: instanceNameOf }],
  [spaceKind, { kind: instanceKind, key: spaceNameOf }],
  [clusterSpaceKind, { kind: instanceKind, key: clusterSpaceNameOf }],
]);

export async function dependents(
  ref: ObjectRef & { kind: ServiceKind },
  reader: CachedReader,
): Promise<Subject[] | Forbidden> {
  const dependent = dependence.get(ref.kind);
  if (!dependent) return [];
  const namespace = ref.kind.namespaced ? ref.namespace : undefined;
  const objects = await reader.where(dependent.kind, namespace, dependent.key, ref.name);
  return asSubjects(dependent.kind, objects);
}
