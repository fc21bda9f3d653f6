// How a binding and its instance find each other.

import { textAt } from "../../base/values.ts";
import { type KubeObject, namespaceOf, type ObjectRef } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, type Forbidden, visible } from "../interface/reader.ts";
import { asSubjects } from "../shared/finding.ts";
import { bindingKind, instanceKind } from "./kinds.ts";

export function instanceOf(binding: KubeObject): ObjectRef | undefined {
  const name = textAt(binding, "spec.serviceInstanceName");
  const namespace = textAt(binding, "spec.serviceInstanceNamespace") ?? namespaceOf(binding);
  return name === undefined ? undefined : { kind: instanceKind, namespace, name };
}

export async function findInstance(
  binding: KubeObject,
  reader: CachedReader,
): Promise<KubeObject | undefined | Forbidden> {
  const ref = instanceOf(binding);
  return ref && reader.find(ref);
}

function instanceKeyOf(binding: KubeObject): string | undefined {
  const instance = instanceOf(binding);
  return instance && `${instance.namespace}/${instance.name}`;
}

/** A binding may be in any namespace. A user who may not list them all gets those beside the instance. */
export async function dependents(
  { kind, namespace, name }: ObjectRef,
  reader: CachedReader,
): Promise<Subject[] | Forbidden> {
  if (kind !== instanceKind) return [];
  const bindingsIn = (scope: string | undefined): Promise<KubeObject[] | Forbidden> =>
    reader.where(bindingKind, scope, instanceKeyOf, `${namespace}/${name}`);
  return asSubjects(bindingKind, visible(await bindingsIn(undefined)) ?? (await bindingsIn(namespace)));
}
