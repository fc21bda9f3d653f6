import { objectAt } from "../../../base/values.ts";
import type { KubeObject } from "../../../k8s/objects.ts";
import { isHeld, ownParametersFrom } from "../adoption/hold.ts";

/** What the webhook and the controller fill in, and refuse or ignore on a new object. */
const filledIn = /^(userInfo|updateRequests|(clusterS|s)ervice(Class|Plan)Ref)$/;

/** The same object anew. Without its ID, the webhook gives it a fresh one. */
export function copyOf(object: KubeObject, { keepId }: { keepId: boolean }): KubeObject {
  const { name, namespace, labels, annotations, ownerReferences } = objectAt(object, "metadata") ?? {};
  const spec = Object.entries(objectAt(object, "spec") ?? {}).filter(
    ([key]) => !filledIn.test(key) && (keepId || key !== "externalID"),
  );
  // With its hold, a binding that was rotated or moved would never reach the broker.
  const sources = ownParametersFrom(object);
  const released = isHeld(object, "bound") && { parametersFrom: sources.length > 0 ? sources : undefined };
  return {
    apiVersion: object.apiVersion,
    kind: object.kind,
    metadata: { name, namespace, labels, annotations, ownerReferences },
    spec: { ...Object.fromEntries(spec), ...released },
  };
}
