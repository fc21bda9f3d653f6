import { namespaceOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { ItemResult } from "../cli/context.ts";

export function resultFor(resource: Resource, result: string): ItemResult {
  const { operator, object } = resource;
  return { name: labelFor(resource), namespace: namespaceOf(object), operator: operator.id, result };
}
