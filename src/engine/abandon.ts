import { minute } from "../base/duration.ts";
import type { Role } from "../operators/interface/kinds.ts";
import { done, type Procedure } from "../operators/interface/steps.ts";
import type { Resource } from "../operators/operator.ts";
import { pinned, type Run, type RunOptions, runSteps } from "./run-steps.ts";
import type { Session } from "./session.ts";

/** Once its last dependent goes, a terminating object is really deleted. So parents are abandoned first. */
const order: Role[] = ["environment", "instance", "accessory", "binding", "broker"];

/** Candidates of one rank are independent of each other. */
export function rankOf({ operator, kind }: Resource): number {
  return order.indexOf(kind.role) * 1_000_000 + operator.kinds.indexOf(kind);
}

/** Takes the operator's steps for abandoning this object. It records nothing. */
export function runAbandon(session: Session, resource: Resource, options: RunOptions): Promise<Run> {
  const procedure: Procedure = (object, reader) =>
    object === undefined ? done : resource.operator.abandon({ ...resource, object }, reader);
  return runSteps(session, pinned(resource), procedure, { timeout: minute, ...options });
}
