import { type JsonObject, objectAt } from "../../../base/values.ts";
import type { KubeObject } from "../../../k8s/objects.ts";
import type { Subject } from "../../interface/kinds.ts";
import { type CachedReader, visible } from "../../interface/reader.ts";
import { instanceKind } from "../kinds.ts";
import { instanceRefOf, offeringRefOf } from "../references.ts";

async function planOf(
  instance: KubeObject | undefined,
  reader: CachedReader,
): Promise<KubeObject | undefined> {
  const ref = instance && offeringRefOf(instance)?.plan;
  return ref && visible(await reader.find(ref));
}

export async function schemasOf(
  { kind, object }: Subject,
  reader: CachedReader,
): Promise<(JsonObject | undefined)[]> {
  if (kind === instanceKind) {
    const plan = await planOf(object, reader);
    return [
      objectAt(plan, "spec.instanceCreateParameterSchema"),
      objectAt(plan, "spec.instanceUpdateParameterSchema"),
    ];
  }
  const ref = instanceRefOf(object);
  const plan = await planOf(ref && visible(await reader.find(ref)), reader);
  return [objectAt(plan, "spec.serviceBindingCreateParameterSchema")];
}
