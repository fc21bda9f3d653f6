import { type JsonObject, objectAt } from "../../../base/values.ts";
import type { KubeObject } from "../../../k8s/objects.ts";
import type { Resource } from "../../operator.ts";
import { type Survey, visible } from "../../survey.ts";
import { instanceKind } from "../kinds.ts";
import { instanceAddressOf, offeringRefOf } from "../references.ts";

async function planOf(instance: KubeObject | undefined, survey: Survey): Promise<KubeObject | undefined> {
  const address = instance && offeringRefOf(instance)?.plan;
  return address && visible(await survey.find(address));
}

export async function schemasOf(
  { kind, object }: Resource,
  survey: Survey,
): Promise<(JsonObject | undefined)[]> {
  if (kind === instanceKind) {
    const plan = await planOf(object, survey);
    return [
      objectAt(plan, "spec.instanceCreateParameterSchema"),
      objectAt(plan, "spec.instanceUpdateParameterSchema"),
    ];
  }
  const address = instanceAddressOf(object);
  const plan = await planOf(address && visible(await survey.find(address)), survey);
  return [objectAt(plan, "spec.serviceBindingCreateParameterSchema")];
}
