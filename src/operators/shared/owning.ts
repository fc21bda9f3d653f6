import { type JsonObject, objectsAt } from "../../base/values.ts";
import { apiVersionOf, coreKinds, type KubeObject, nameOf, uidOf } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { patchUnchanged, type Step } from "../interface/steps.ts";

export function controlledBy({ kind, object }: Subject): JsonObject {
  return {
    apiVersion: apiVersionOf(kind),
    kind: kind.kind,
    name: nameOf(object),
    uid: uidOf(object),
    controller: true,
  };
}

/** Undefined once the binding is its controller. The owner that kept it through an abandon goes. */
export function takeSecret(secret: KubeObject, binding: Subject): Step | undefined {
  const owners = objectsAt(secret, "metadata.ownerReferences");
  if (owners.some(({ uid }) => uid === uidOf(binding.object))) return undefined;
  const others = owners.filter(
    ({ kind, uid, controller }) => !controller && kind !== coreKinds.namespace.kind && uid !== uidOf(secret),
  );
  return patchUnchanged(coreKinds.secret, secret, "make the binding the owner of its Secret", [
    { op: "add", path: "/metadata/ownerReferences", value: [...others, controlledBy(binding)] },
  ]);
}
