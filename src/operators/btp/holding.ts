import { nameOf, namespaceOf } from "../../k8s/objects.ts";
import type { Holding } from "../interface/holders.ts";
import { externalName } from "./identity.ts";
import { bindingKind } from "./kinds.ts";
import { originalSecretOf } from "./rotated-out.ts";

export const holding: Holding = {
  idOf: ({ ref, identity: { ids } }) => (ref.kind === bindingKind ? ids.binding_id : ids.instance_id),
  instanceIdOf: ({ identity }) => identity.ids.instance_id,
  formerSecretOf: ({ manifest }) => originalSecretOf(manifest),
  // Before it creates anything the operator looks for these three names, whatever the plan or the instance.
  collision: (draft, { ref, identity }) =>
    ref.namespace === namespaceOf(draft.object) &&
    ref.name === nameOf(draft.object) &&
    identity.ids.name === externalName(draft) &&
    identity.ids.last_lookup !== "NotFound"
      ? "takes-over"
      : undefined,
};
