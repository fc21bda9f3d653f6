import { numberAt, objectsAt, textAt, tryParseJson, valueAt } from "../../../base/values.ts";
import { annotationOf, type KubeObject } from "../../../k8s/objects.ts";
import { adoptedKey } from "../../interface/adoption.ts";
import type { RetryContext } from "../../interface/retry.ts";
import { externalIdOf, hasFinalizer, isProvisioned, lastSuccess } from "../state.ts";

const generatedId = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** The webhook fills in a UUID, and no client is on record as having sent it. */
function wasGivenItsId(instance: KubeObject): boolean {
  const applied = tryParseJson(
    annotationOf(instance, "kubectl.kubernetes.io/last-applied-configuration") ?? "",
  );
  return (
    !generatedId.test(externalIdOf(instance) ?? "") ||
    textAt(applied, "spec.externalID") !== undefined ||
    objectsAt(instance, "metadata.managedFields").some(
      (entry) => valueAt(entry, "fieldsV1.f:spec.f:externalID") !== undefined,
    )
  );
}

/**
 * A slow controller finishes a deletion on whichever object has the name by then: it writes the old status over
 * the new object's and removes its finalizer. With that status the new one is never sent to the broker.
 */
function hasPredecessorsStatus(instance: KubeObject): boolean {
  const observed = numberAt(instance, "status.observedGeneration") ?? 0;
  return observed > (numberAt(instance, "metadata.generation") ?? observed);
}

/**
 * Why the service of this ID may hold data, or undefined. The status cannot say that it holds none: a failed
 * adoption looks just like a fresh failure.
 */
export async function whyItMayHoldData(
  instance: KubeObject,
  { isRecorded }: RetryContext,
): Promise<string | undefined> {
  if (isProvisioned(instance) || lastSuccess(instance) > 0) return "it was provisioned";
  if (annotationOf(instance, adoptedKey) !== undefined) return "it was adopted, or its ID was given by hand";
  if (!hasFinalizer(instance) && !hasPredecessorsStatus(instance)) return "it is retained";
  if (wasGivenItsId(instance)) return "its ID was given by hand";
  return (await isRecorded(externalIdOf(instance) ?? "")) ? "its ID is in the ledger" : undefined;
}
