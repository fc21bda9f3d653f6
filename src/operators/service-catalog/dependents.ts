import { textAt } from "../../base/values.ts";
import { type KubeObject, nameOf, type ObjectRef } from "../../k8s/objects.ts";
import type { ServiceKind, Subject } from "../interface/kinds.ts";
import type { CachedReader, Forbidden } from "../interface/reader.ts";
import { asSubjects } from "../shared/finding.ts";
import { bindingKind, instanceKind, scopeOfKind } from "./kinds.ts";
import { instanceNameOf, offeringRefOf } from "./references.ts";

export async function dependentsOf(
  ref: ObjectRef & { kind: ServiceKind },
  reader: CachedReader,
): Promise<Subject[] | Forbidden> {
  const { role } = ref.kind;
  if (role === "binding") return [];
  if (role !== "instance") return asSubjects(instanceKind, await instancesOf(ref, reader));
  return asSubjects(bindingKind, await reader.where(bindingKind, ref.namespace, instanceNameOf, ref.name));
}

async function instancesOf(broker: ObjectRef, reader: CachedReader): Promise<KubeObject[] | Forbidden> {
  const scope = scopeOfKind(broker.kind);
  const namespace = broker.kind.namespaced ? broker.namespace : undefined;
  const [classes, instances] = await Promise.all([
    reader.all(scope.class, namespace),
    reader.all(instanceKind, namespace),
  ]);
  if (classes === "forbidden" || instances === "forbidden") return "forbidden";
  const offered = new Set(
    classes.filter((entry) => textAt(entry, `spec.${scope.brokerField}Name`) === broker.name).map(nameOf),
  );
  return instances.filter((instance) => {
    const ref = offeringRefOf(instance);
    return ref?.class.kind === scope.class && offered.has(ref.class.name);
  });
}
