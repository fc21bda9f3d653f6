import { annotationOf, createdAt } from "../k8s/objects.ts";
import { issuedAtKey } from "../operators/interface/rotation.ts";
import { isUnsupported } from "../operators/interface/unsupported.ts";
import type { Resource } from "../operators/operator.ts";

/** When a binding's credentials were made, by us or by its operator. */
export function issuedAt(binding: Resource): number {
  const { operator, object } = binding;
  const noted = Date.parse(annotationOf(object, issuedAtKey) ?? "") || createdAt(object);
  const rotated = isUnsupported(operator.rotation) ? undefined : operator.rotation.rotatedAt?.(binding);
  return Math.max(noted ?? 0, rotated ?? 0);
}
