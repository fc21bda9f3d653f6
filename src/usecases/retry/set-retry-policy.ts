import type { DryRun } from "../../base/dry-run.ts";
import { Failure } from "../../base/errors.ts";
import { type ResourceName, requireResource } from "../../engine/locate.ts";
import { pinned, runSteps } from "../../engine/run-steps.ts";
import { setAnnotations } from "../../k8s/patch.ts";
import type { RetryPolicy } from "../../operators/interface/retry.ts";
import { done, type Procedure, patchUnchanged } from "../../operators/interface/steps.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { withProgress } from "../progress.ts";
import { policyKey, policyText, stateKey } from "./annotations.ts";

export interface SetRetryPolicyRequest {
  target: ResourceName;
  /** Replaces the stored policy. Undefined removes it, and the count of attempts with it. */
  policy: RetryPolicy | undefined;
  dryRun?: DryRun;
  timeout: number;
}

export interface SetRetryPolicyResult {
  resource: Resource;
  changed: boolean;
  /** The operator keeps and applies the policy itself, with defaults of its own. */
  isOperatorsOwn: boolean;
}

export async function setRetryPolicy(
  context: UseCaseContext,
  { target, policy, dryRun, timeout }: SetRetryPolicyRequest,
): Promise<SetRetryPolicyResult> {
  const resource = await requireResource(context, context.operators, target);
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
    return patchUnchanged(kind, object, "store the retry policy", patch);
  };
  const { object = resource.object, written } = await withProgress(
    context,
    labelFor(resource),
    ({ onStep }) => runSteps(context, pinned(resource), procedure, { dryRun, timeout, onStep }),
  );
  return {
    resource: { ...resource, object },
    changed: written.length > 0,
    isOperatorsOwn: ownPolicy !== undefined,
  };
}
