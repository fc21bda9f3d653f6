import { svcat } from "../../base/advice.ts";
import { count } from "../../base/words.ts";
import { isRetained } from "../../engine/delete.ts";
import { createHolderIndex } from "../../engine/holders.ts";
import type { Ledger } from "../../engine/ledger/ledger.ts";
import { Refused } from "../../engine/run-steps.ts";
import { OperationFailed } from "../../engine/wait.ts";
import { annotationOf, isTerminating, namespaceOf, refOf, uidOf } from "../../k8s/objects.ts";
import { createCachedReader } from "../../operators/cached-reader.ts";
import { readableMessage } from "../../operators/messages.ts";
import { argumentsFor, labelFor, retryAdvice } from "../../operators/naming.ts";
import type { Resource } from "../../operators/operator.ts";
import type { RetryDecision, RetryPolicy } from "../../operators/retrying.ts";
import type { Session } from "../../operators/session.ts";
import { isSpent, readState, stateKey } from "./annotations.ts";
import { assess, forgetAttempts, makeAttempt, policyFor } from "./attempt.ts";
import { nextDue } from "./backoff.ts";
import { changeOf } from "./change.ts";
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
  end: "ready" | "deleted" | "would be retried" | "would be waited for";
}

type Retriable = Extract<RetryDecision, { verdict: "retriable" }>;

/** Tries until the object is ready or deleted, the limit is reached, or the time is up. */
export async function retryUntilReady(
  session: Session,
  ledger: Ledger,
  { replacement, ...resource }: Resource & { replacement?: PendingReplacement },
  options: RetryOptions,
): Promise<RetryResult> {
  const { flags, dryRun } = options;
  const { operator } = resource;
  const holders = createHolderIndex(session, { scan: () => ledger.scan({ warn: true }) }, [operator]);
  const deadline = session.clock.now() + options.timeout;
  const run: RetryRun = { session, options, deadline, resource, replacement, said: new Set() };
  const ended = (end: RetryResult["end"]): RetryResult => ({ resource: run.resource, end });

  for (;;) {
    if (run.isGone && !(await followReplacement(run))) {
      if (isTerminating(resource.object)) return ended("deleted");
      throw new OperationFailed(`${labelFor(resource)} was deleted before it became ready`);
    }
    const retryDecision = await assess(run.resource, flags, { reader: createCachedReader(session), holders });
    const { phase, reason, message = reason } = operator.status(run.resource);
    if (phase === "failed" || phase === "retrying") run.lastError = readableMessage(message);

    switch (retryDecision.verdict) {
      case "well":
        if (!dryRun) await forgetAttempts(session, run.resource);
        warnIfUnprotected(session, resource, run.resource);
        return ended("ready");
      case "refused":
        throw new Refused(retryDecision.reason, { details: lastErrorOf(run), advice: retryDecision.advice });
      case "retriable":
        await tryWhenDue(run, retryDecision);
        if (dryRun) return ended("would be retried");
        break;
      case "busy":
        if (phase === "retrying") {
          sayOnce(run, retryDecision.note ?? `${operator.title} is retrying by itself; waiting for that`);
        }
        if (dryRun) return ended("would be waited for");
        options.onProgress?.(readableMessage(message));
        await watch(run);
    }
  }
}

/** A controller that is still deleting the old object may take the finalizer off its replacement. */
function warnIfUnprotected({ reporter }: Session, before: Resource, after: Resource): void {
  if (uidOf(before.object) === uidOf(after.object) || !isRetained(after)) return;
  reporter.warn(`the new ${labelFor(after)} has lost its finalizer, so deleting it would leave the service`, [
    { say: "To restore it:", run: svcat("set", "deletion-policy", ...argumentsFor(after), "delete") },
  ]);
}

/** Moves on to the object that takes the place of the deleted one, whichever run replaced it. False if none does. */
async function followReplacement(run: RetryRun): Promise<boolean> {
  const { session, resource } = run;
  const { operator, kind, object } = resource;
  const isForIt = ({ replaces }: PendingReplacement): boolean => replaces.uid === uidOf(object);
  const replacement =
    run.replacement ??
    (await findPendingReplacements(session, [operator], namespaceOf(object))).find(isForIt);
  const heir = replacement
    ? (await finishReplacing(session, replacement)).object
    : await session.cluster.get(refOf(kind, object));
  if (heir === undefined || (replacement === undefined && annotationOf(heir, stateKey) === undefined))
    return false;
  run.resource = { operator, kind, object: heir };
  run.isGone = false;
  run.replacement = undefined;
  return true;
}

async function tryWhenDue(run: RetryRun, retryDecision: Retriable): Promise<void> {
  const { session, options, resource } = run;
  const { clock } = session;
  const { operation, attempt } = retryDecision;
  const policy = policyFor(resource, options.flags);
  const hasStopped = resource.operator.status(resource).phase === "failed";
  if (run.state?.attempts) {
    // `retry --all` may be adding to our count.
    run.state = readState(resource) ?? run.state;
  } else if (options.fromTheStart) {
    run.state ??= { attempts: 0, last: clock.now(), next: nextDue(1, policy, clock) };
  }
  const { attempts = 0, next = 0 } = run.state ?? {};

  if (isSpent(policy, run.state)) {
    if (!hasStopped && attempt.by === "patching" && !options.dryRun) return watch(run);
    const message = `the ${operation} of ${labelFor(resource)} still fails after ${count(attempts, "retry")}, which is the limit`;
    throw new OperationFailed(message, { details: lastErrorOf(run), advice: [retryAdvice(resource)] });
  }

  const left = next - clock.now();
  const failure = `${attempts === 0 ? `the ${operation}` : `attempt ${attempts}`} failed: ${run.lastError ?? "its Secret does not exist"}`;
  // An operator that never stops may not have seen the attempt yet, so its error is old until the delay is over.
  const isNews = (hasStopped || left <= 0) && sayOnce(run, failure);
  if (left <= 0) {
    if (attempts > 0 && clock.now() > run.deadline) throw timedOut(run);
    return tryNow(run, retryDecision, attempts + 1, policy);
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
