import { svcat } from "../../base/advice.ts";
import { Failure, Interrupted } from "../../base/errors.ts";
import { count } from "../../base/words.ts";
import { isRetained } from "../../engine/delete.ts";
import { pinned, Refused, runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import { annotationOf, isTerminating, namespaceOf, refOf, uidOf } from "../../k8s/objects.ts";
import type { RetryPolicy } from "../../operators/interface/retry.ts";
import { done } from "../../operators/interface/steps.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { readableMessage } from "../../operators/shared/messages.ts";
import { argumentsFor, labelFor, retryAdvice } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { readLedger } from "../find-orphan.ts";
import { isSpent, readState, stateKey } from "./annotations.ts";
import { assess, changeOf, effectivePolicy, forgetAttempts, makeAttempt, type Retriable } from "./attempt.ts";
import { nextDue } from "./backoff.ts";
import { describeAttempt, roughly } from "./describe.ts";
import { findPendingReplacements, finishReplacing, type PendingReplacement } from "./pending-replacement.ts";
import {
  lastErrorOf,
  type RetryOptions,
  type RetryRun,
  say,
  sayOnce,
  see,
  timedOut,
  watch,
} from "./retry-run.ts";

export interface RetryResult {
  resource: Resource;
  isFinal?: boolean;
  end: "ready" | "deleted" | "would be retried" | "would be waited for";
}

/** Tries until the object is ready or deleted, the limit is reached, or the time is up. */
export async function retryUntilReady(
  context: UseCaseContext,
  { replacement, ...resource }: Resource & { replacement?: PendingReplacement },
  options: RetryOptions,
): Promise<RetryResult> {
  const { overrides, dryRun } = options;
  const { operator } = resource;
  const holders = readLedger(context);
  const deadline = context.clock.now() + options.timeout;
  const run: RetryRun = { session: context, options, deadline, resource, replacement, said: new Set() };
  const ended = (end: RetryResult["end"]): RetryResult => ({
    resource: run.resource,
    isFinal: run.isFinal,
    end,
  });

  for (;;) {
    if (run.isGone && !(await findReplacement(run))) {
      if (isTerminating(resource.object)) return ended("deleted");
      throw new Failure(`${labelFor(resource)} was deleted before it became ready`);
    }
    const decision = await assess(context, holders, run.resource, overrides);
    const { phase, reason, message = reason } = operator.status(run.resource);
    const isHeldUp = phase === "working" && decision.verdict === "retriable";
    if (phase === "failed" || phase === "retrying" || isHeldUp) run.lastError = readableMessage(message);

    switch (decision.verdict) {
      case "well":
        if (!dryRun) await forgetAttempts(context, run.resource);
        warnIfUnprotected(context, resource, run.resource);
        return ended("ready");
      case "refused":
        throw new Refused(decision.reason, { details: lastErrorOf(run), advice: decision.advice });
      case "retriable":
        await tryWhenDue(run, decision).catch((error) => giveUp(run, error));
        if (dryRun) return ended("would be retried");
        break;
      case "busy":
        if (phase === "retrying") {
          sayOnce(run, decision.note ?? `${operator.title} is retrying by itself; waiting for that`);
        }
        if (dryRun) return ended("would be waited for");
        options.onProgress?.(readableMessage(message));
        await watch(run);
    }
  }
}

/** What this run's attempts have set going must not outlast it. */
async function giveUp({ session, resource, state, options }: RetryRun, error: unknown): Promise<never> {
  const { stop } = supported(resource.operator.retrying);
  if (stop && state?.attempts && !options.dryRun && !(error instanceof Interrupted))
    await runSteps(session, pinned(resource), (object) => (object ? stop({ ...resource, object }) : done));
  throw error;
}

/** A controller that is still deleting the old object may take the finalizer off its replacement. */
function warnIfUnprotected({ reporter }: Session, before: Resource, after: Resource): void {
  if (uidOf(before.object) === uidOf(after.object) || !isRetained(after)) return;
  reporter.warn(`the new ${labelFor(after)} has lost its finalizer, so deleting it would leave the service`, [
    { say: "To restore it:", run: svcat("set", "deletion-policy", ...argumentsFor(after), "delete") },
  ]);
}

/** Moves on to the object that takes the place of the deleted one, whichever run replaced it. False if none does. */
async function findReplacement(run: RetryRun): Promise<boolean> {
  const { session, resource } = run;
  const { operator, kind, object } = resource;
  const isForIt = ({ replaces }: PendingReplacement): boolean => replaces.uid === uidOf(object);
  const replacement =
    run.replacement ??
    (await findPendingReplacements(session, [operator], namespaceOf(object))).find(isForIt);
  const successor = replacement
    ? (await finishReplacing(session, replacement)).object
    : await session.cluster.get(refOf(kind, object));
  if (successor === undefined || (!replacement && annotationOf(successor, stateKey) === undefined))
    return false;
  run.resource = { operator, kind, object: successor };
  run.isGone = false;
  run.isFinal = false;
  run.replacement = undefined;
  return true;
}

async function tryWhenDue(run: RetryRun, decision: Retriable): Promise<void> {
  const { session, options, resource } = run;
  const { clock } = session;
  const { operation, attempt, timeout = Number.POSITIVE_INFINITY, note } = decision;
  const policy = effectivePolicy(resource, options.overrides);
  const hasStopped = resource.operator.status(resource).phase === "failed";
  if (run.state?.attempts) {
    // `retry --all` may be adding to our count.
    run.state = readState(resource) ?? run.state;
  } else if (options.fromTheStart) {
    run.state ??= { attempts: 0, last: clock.now(), next: nextDue(1, policy, clock) };
  }
  const { attempts = 0, next = 0 } = run.state ?? {};

  if (isSpent(policy, run.state)) {
    const verdictDue = (run.state?.last ?? 0) + timeout;
    if (!hasStopped && attempt.by === "patching" && !options.dryRun && clock.now() < verdictDue)
      return watch(run, verdictDue);
    const message = `the ${operation} of ${labelFor(resource)} still fails after ${count(attempts, "retry")}, which is the limit`;
    const details = [...lastErrorOf(run), ...(note ? [note] : [])];
    throw new Failure(message, { details, advice: [retryAdvice(resource)] });
  }

  const left = next - clock.now();
  const failure = `${attempts === 0 ? `the ${operation}` : `attempt ${attempts}`} failed: ${run.lastError ?? "its Secret does not exist"}`;
  // An operator that never stops may not have seen the attempt yet, so its error is old until the delay is over.
  const isNews = (hasStopped || left <= 0) && sayOnce(run, failure);
  if (left <= 0) {
    if (attempts > 0 && clock.now() > run.deadline) throw timedOut(run);
    return tryNow(run, decision, attempts + 1, policy);
  }
  if (next > run.deadline && hasStopped) {
    throw timedOut(run, `the next attempt is due in ${roughly(left)}, past the timeout of`);
  }
  if (isNews) say(run, `next attempt in ${roughly(left)}`);
  return watch(run, next);
}

async function tryNow(
  run: RetryRun,
  { operation, attempt }: Retriable,
  number: number,
  policy: RetryPolicy,
): Promise<void> {
  const { session, resource } = run;
  const { dryRun, approve } = run.options;
  const change = changeOf(resource, attempt);
  if (change && change.action !== run.approved) {
    await approve?.(change);
    run.approved = change.action;
  }
  const made = await makeAttempt(session, resource, { attempt, number, policy }, { dryRun });
  run.replacement = made.replacement ?? run.replacement;
  see(run, made.object);
  // Another run's attempt counts as this one.
  const wasCounted = annotationOf(resource.object, stateKey) !== annotationOf(run.resource.object, stateKey);
  if (made.isOurs || made.replacement || wasCounted) run.state = made.state;
  if (!made.isOurs || dryRun) return;
  const how = attempt.by === "replacing" ? ", as a new object" : "";
  say(run, `retrying the ${operation}${how} (${describeAttempt(number, policy)})`);
}
