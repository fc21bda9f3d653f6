import { textAt } from "../../base/values.ts";
import type { ObjectRef } from "../../k8s/objects.ts";
import type { Holding } from "../interface/holders.ts";
import { bindingKind, cloudFoundryName, instanceOf, spaceOf } from "./kinds.ts";

function isSamePlace(one: ObjectRef | undefined, other: ObjectRef | undefined): boolean {
  return one !== undefined && one.name === other?.name && one.namespace === other.namespace;
}

export const holding: Holding = {
  idOf: ({ identity }) => identity.ids.guid,
  instanceIdOf: ({ identity }) => identity.ids.service_instance_guid,
  // An instance's name is unique in its space and a key's in its instance, and the operator tries for ever.
  collision({ kind, object }, { identity: { ids }, manifest }, instance) {
    if (ids.name !== cloudFoundryName(object)) return undefined;
    const parentOf = kind === bindingKind ? instanceOf : spaceOf;
    const guid = textAt(instance, "status.serviceInstanceGuid");
    const isSibling =
      guid !== undefined && ids.service_instance_guid !== undefined
        ? guid === ids.service_instance_guid
        : isSamePlace(parentOf(object), parentOf(manifest));
    return isSibling ? "never-works" : undefined;
  },
};
