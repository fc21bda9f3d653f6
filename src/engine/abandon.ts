import type { Role } from "../operators/interface/kinds.ts";
import { done, type Procedure } from "../operators/interface/steps.ts";
import type { Resource } from "../operators/operator.ts";

/** Once its last dependent goes, a terminating object is really deleted. So parents are abandoned first. */
const order: Role[] = ["environment", "instance", "accessory", "binding", "broker"];

/** Candidates of one rank are independent of each other. */
export function rankOf({ operator, kind }: Resource): number {
  return order.indexOf(kind.role) * 1_000_000 + operator.kinds.indexOf(kind);
}

export function abandoning(resource: Resource): Procedure {
  return (object, reader) =>
    object === undefined ? done : resource.operator.abandon({ ...resource, object }, reader);
}
