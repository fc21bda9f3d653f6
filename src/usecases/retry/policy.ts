import { Failure } from "../../base/errors.ts";
import { pinned, type Run, type RunOptions, runSteps } from "../../engine/run-steps.ts";
import { setAnnotations, unchanged } from "../../k8s/patch.ts";
import { labelFor } from "../../operators/naming.ts";
import { type Resource, supported } from "../../operators/operator.ts";
import type { RetryPolicy } from "../../operators/retrying.ts";
import type { Session } from "../../operators/session.ts";
import { done, type Procedure, patchStep } from "../../operators/steps.ts";
import { policyKey, policyText, stateKey } from "./annotations.ts";

/** Replaces the stored policy. Undefined removes it, and the count of attempts with it. */
export function storePolicy(
  session: Session,
  resource: Resource,
  policy: RetryPolicy | undefined,
  options: RunOptions,
): Promise<Run> {
  const { operator, kind } = resource;
  const { ownPolicy, mustNotWrite } = supported(operator.retrying);
  if (kind.role === "broker" || kind.role === "environment") {
    throw new Failure(`a ${kind.noun} takes no retry policy: ${operator.title} retries it by itself`);
  }
  if (ownPolicy === undefined && policy?.reconcileInterval !== undefined) {
    throw new Failure(`${operator.title} has no reconcile interval for a single object`, {
      advice: [{ say: "Leave out --reconcile-interval; the delays are set by --backoff and --max-backoff." }],
    });
  }
  const stored = policy && ownPolicy === undefined ? { [policyKey]: policyText(policy) } : {};
  const annotations = policy ? stored : { [policyKey]: undefined, [stateKey]: undefined };

  const procedure: Procedure = (object) => {
    if (object === undefined)
      return { action: "refuse", reason: `${labelFor(resource)} was deleted meanwhile` };
    const present = { ...resource, object };
    const own = ownPolicy?.next(present, policy) ?? done;
    const patch = setAnnotations(object, annotations);
    if (own.action !== "done" || patch.length === 0) return own;
    if (mustNotWrite?.(present)) return { action: "wait", for: "the broker to answer" };
    return patchStep(kind, object, "store the retry policy", [...unchanged(object), ...patch]);
  };
  return runSteps(session, pinned(resource), procedure, options);
}
