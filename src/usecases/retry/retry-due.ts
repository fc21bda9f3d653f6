import { svcat } from "../../base/advice.ts";
import { type BulkOptions, changeAll } from "../../base/bulk.ts";
import { second } from "../../base/duration.ts";
import { Failure } from "../../base/errors.ts";
import { attempt, inParallel, type Result } from "../../base/in-parallel.ts";
import { forecastChanges } from "../../engine/consequences/forecast.ts";
import { collectResources, sourcesOf } from "../../engine/locate.ts";
import { Refused } from "../../engine/run-steps.ts";
import { watchObject } from "../../engine/watch.ts";
import { annotationOf, isTerminating, type KubeObject, refOf, uidOf } from "../../k8s/objects.ts";
import type { RetryDecision, RetryPolicy } from "../../operators/interface/retry.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import { readableMessage } from "../../operators/shared/messages.ts";
import { argumentsFor, labelFor } from "../../operators/shared/naming.ts";
import { confirmConsequences } from "../confirm-consequences.ts";
import type { UseCaseContext } from "../context.ts";
import { readLedger } from "../find-orphan.ts";
import { isSpent, policyKey, type RetryState, readState, stateKey } from "./annotations.ts";
import { assess, changeOf, effectivePolicy, forgetAttempts, makeAttempt, type Retriable } from "./attempt.ts";
import {
  discard,
  findPendingReplacements,
  finishReplacing,
  isObsolete,
  type PendingReplacement,
} from "./pending-replacement.ts";
import type { RetryOptions } from "./retry-run.ts";

export type DueOutcome =
  | {
      outcome: "retried";
      operation: string;
      state: RetryState;
      policy: RetryPolicy;
      error?: string;
      isPending: boolean;
    }
  | { outcome: "not due" | "spent"; state: RetryState | undefined }
  | ({ outcome: "refused" } & Omit<Extract<RetryDecision, { verdict: "refused" }>, "verdict">)
  /** `restored`: created anew from what a killed run left. `busy`: the operator or another run is at it. */
  | { outcome: "restored" | "busy" | "well" };

export interface RetryDueRequest extends Pick<RetryOptions, "overrides" | "timeout" | "dryRun"> {
  allNamespaces: boolean;
  selector?: string;
}

/** A deletion that takes longer is left for the next run to follow up. */
const deletionTimeout = 10 * second;

/** An operator that keeps a policy also applies it; a new budget on every run would void its limit. */
function needsRetryAll({ retrying }: Operator): boolean {
  return !isUnsupported(retrying) && retrying.ownPolicy === undefined;
}

function ifMayNeedWork(resource: Resource): Resource | undefined {
  const isMarked = [policyKey, stateKey].some((key) => annotationOf(resource.object, key) !== undefined);
  return isMarked || resource.operator.status(resource).phase !== "ready" ? resource : undefined;
}

/** Makes each attempt that is due, without waiting for how it turns out. One outcome for each object, in order. */
export async function retryDue(
  context: UseCaseContext,
  request: RetryDueRequest,
  listener: BulkOptions<Resource, DueOutcome>,
): Promise<void> {
  const { operators } = context;
  const { allNamespaces, selector, overrides, dryRun } = request;
  const query = { namespace: allNamespaces ? undefined : context.cluster.namespace, labelSelector: selector };
  const sources = sourcesOf(
    operators.filter(needsRetryAll),
    ({ role }) => role !== "broker" && role !== "environment",
  );
  if (sources.length === 0) {
    const run = svcat("set", "retry-policy", "--help");
    throw new Failure(`${operators[0]?.title} applies its retry policies itself, and needs no retry --all`, {
      advice: [{ say: "Retry an object by name, or set a policy. To see how:", run }],
    });
  }
  const [{ items }, pendingReplacements] = await Promise.all([
    collectResources(context, sources, query, ifMayNeedWork),
    findPendingReplacements(context, operators, query.namespace),
  ]);
  const holders = readLedger(context);

  /** False while the old object is still there. */
  const complete = async (replacement: PendingReplacement, timeout: number): Promise<boolean> => {
    const { kind, object } = replacement.resource;
    const isReplaced = (present?: KubeObject): boolean =>
      !present || uidOf(present) !== replacement.replaces.uid;
    const last = await watchObject(
      context,
      refOf(kind, object),
      { timeout: Math.max(0, timeout) },
      isReplaced,
    );
    if (!isReplaced(last)) return false;
    await finishReplacing(context, replacement);
    return true;
  };

  const resumeReplacement = async (replacement: PendingReplacement): Promise<DueOutcome> => {
    const present = await context.cluster.get(refOf(replacement.resource.kind, replacement.resource.object));
    if (present === undefined) {
      if (!dryRun) await finishReplacing(context, replacement);
      return { outcome: "restored" };
    }
    if (isObsolete(replacement, present) && !dryRun) await discard(context, replacement);
    return { outcome: "well" };
  };

  const decide = async (resource: Resource): Promise<DueOutcome | Retriable> => {
    const decision = await assess(context, holders, resource, overrides);
    if (decision.verdict === "well" || decision.verdict === "busy") return { outcome: decision.verdict };
    if (decision.verdict === "refused") return { outcome: "refused", ...decision };
    if (isUnaskedDeletion(resource)) return leaveDeletion(resource);
    const state = readState(resource);
    if (isSpent(effectivePolicy(resource, overrides), state)) return { outcome: "spent", state };
    if (state && state.next > context.clock.now()) return { outcome: "not due", state };
    return decision;
  };

  const decisions = new Map(
    await inParallel(items, async (resource) => [resource, await attempt(() => decide(resource))] as const),
  );
  const changes = [...decisions].flatMap(([resource, decision]) =>
    "value" in decision && "attempt" in decision.value
      ? (changeOf(resource, decision.value.attempt) ?? [])
      : [],
  );
  const { consequences, refusals } = await forecastChanges(context, changes);
  for (const { resource, error } of refusals) {
    const value = error instanceof Refused && refusedBy(error);
    decisions.set(resource, value ? { value } : { error });
  }
  await confirmConsequences(context, consequences, dryRun);
  const deadline = context.clock.now() + request.timeout;

  const visit = async (resource: Resource, earlier: Result<DueOutcome | Retriable>): Promise<DueOutcome> => {
    if ("error" in earlier) throw earlier.error;
    // A long run must not replace an object on the strength of what it saw at its start.
    const replaces = "attempt" in earlier.value && earlier.value.attempt.by === "replacing";
    const decision = replaces ? await decide(resource) : earlier.value;
    if ("outcome" in decision) {
      if (decision.outcome === "well" && !dryRun) await forgetAttempts(context, resource);
      return decision;
    }
    const policy = effectivePolicy(resource, overrides);
    const number = (readState(resource)?.attempts ?? 0) + 1;
    const made = await makeAttempt(
      context,
      resource,
      { attempt: decision.attempt, number, policy },
      { dryRun },
    );
    if (!made.isOurs) return { outcome: "busy" };
    const timeout = Math.min(deletionTimeout, deadline - context.clock.now());
    const isPending =
      made.replacement !== undefined && !dryRun && !(await complete(made.replacement, timeout));
    const { message } = resource.operator.status(resource);
    const error = message && readableMessage(message);
    return { outcome: "retried", operation: decision.operation, state: made.state, policy, error, isPending };
  };

  const work = [
    ...pendingReplacements.map((replacement) => ({
      resource: replacement.resource,
      run: () => resumeReplacement(replacement),
    })),
    ...[...decisions].map(([resource, decision]) => ({ resource, run: () => visit(resource, decision) })),
  ];
  await changeAll(work, ({ run }) => run(), {
    labelOf: ({ resource }) => listener.labelOf(resource),
    onOutcome: ({ resource }, outcome) => listener.onOutcome(resource, outcome),
  });
}

function refusedBy({ message, advice }: Refused): DueOutcome {
  return { outcome: "refused", reason: message, advice };
}

/** By the time that an operator gives up, days have passed, and someone may have come to rely on the service. */
function isUnaskedDeletion({ kind, object }: Resource): boolean {
  return kind.role !== "binding" && isTerminating(object) && annotationOf(object, policyKey) === undefined;
}

function leaveDeletion(resource: Resource): DueOutcome {
  return {
    outcome: "refused",
    reason: `the deletion of ${labelFor(resource)} is started again only by name, or under a retry policy`,
    advice: [{ say: "To delete it and its data:", run: svcat("retry", ...argumentsFor(resource)) }],
  };
}
