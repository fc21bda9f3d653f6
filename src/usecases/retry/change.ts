import type { Change } from "../../engine/consequences/consequence.ts";
import { isTerminating } from "../../k8s/objects.ts";
import type { Attempt } from "../../operators/interface/retry.ts";
import type { Resource } from "../../operators/operator.ts";

/** Undefined for an attempt that deletes nothing. */
export function changeOf(resource: Resource, attempt: Attempt): Change | undefined {
  if (attempt.by === "replacing") return { action: "replace", resource, isInUse: attempt.revokes };
  return isTerminating(resource.object) ? { action: "resume-deletion", resource } : undefined;
}
