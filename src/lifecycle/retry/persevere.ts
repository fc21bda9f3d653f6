import { svcat } from "../../base/advice.ts";
import { count } from "../../base/words.ts";
import { addressOf, annotationOf, isTerminating, namespaceOf, uidOf } from "../../k8s/objects.ts";
import { readableMessage } from "../../operators/messages.ts";
import { argumentsFor, labelFor, retryAdvice } from "../../operators/naming.ts";
import type { Resource } from "../../operators/operator.ts";
import type { Prospect, RetryPolicy } from "../../operators/retrying.ts";
import type { Session } from "../../operators/session.ts";
import { createSurvey } from "../../operators/survey.ts";
import { isRetained } from "../delete.ts";
import { createHolderIndex } from "../holders.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { Refused } from "../run-steps.ts";
import { OperationFailed } from "../wait.ts";
import { assess, forgetAttempts, makeAttempt, policyFor } from "./attempt.ts";
import { nextDue } from "./backoff.ts";
import { changeOf } from "./change.ts";
import { describeAttempt, roughly } from "./describe.ts";
import {
  type Effort,
  type EffortOptions,
  lastErrorOf,
  say,
  sayOnce,
  see,
  timedOut,
  watch,
} from "./effort.ts";
import { findSpares, finishReplacing, type Spare } from "./spare.ts";
import { isSpent, readState, stateKey } from "./stored.ts";

export interface Perseverance {
  resource: Resource;
  end: "ready" | "deleted" | "would be retried" | "would be waited for";
}

type Retriable = Extract<Prospect, { outlook: "retriable" }>;

/** Tries until the object is ready or deleted, the limit is reached, or the time is up. */
export async function persevere(
  session: Session,
  ledger: Ledger,
  { spare, ...resource }: Resource & { spare?: Spare },
  options: EffortOptions,
): Promise<Perseverance> {
  const { flags, dryRun } = options;
  const { operator } = resource;
  const holders = createHolderIndex(session, { scan: () => ledger.scan({ warn: true }) }, [operator]);
  const deadline = session.clock.now() + options.timeout;
  const effort: Effort = { session, options, deadline, resource, spare, said: new Set() };
  const ended = (end: Perseverance["end"]): Perseverance => ({ resource: effort.resource, end });

  for (;;) {
    if (effort.isGone && !(await followReplacement(effort))) {
      if (isTerminating(resource.object)) return ended("deleted");
      throw new OperationFailed(`${labelFor(resource)} was deleted before it became ready`);
    }
    const prospect = await assess(effort.resource, flags, { survey: createSurvey(session), holders });
    const { phase, reason, message = reason } = operator.status(effort.resource);
    if (phase === "failed" || phase === "retrying") effort.lastError = readableMessage(message);

    switch (prospect.outlook) {
      case "well":
        if (!dryRun) await forgetAttempts(session, effort.resource);
        warnIfUnprotected(session, resource, effort.resource);
        return ended("ready");
      case "refused":
        throw new Refused(prospect.reason, { details: lastErrorOf(effort), advice: prospect.advice });
      case "retriable":
        await tryWhenDue(effort, prospect);
        if (dryRun) return ended("would be retried");
        break;
      case "busy":
        if (phase === "retrying") {
          sayOnce(effort, prospect.note ?? `${operator.title} is retrying by itself; waiting for that`);
        }
        if (dryRun) return ended("would be waited for");
        options.onProgress?.(readableMessage(message));
        await watch(effort);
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
async function followReplacement(effort: Effort): Promise<boolean> {
  const { session, resource } = effort;
  const { operator, kind, object } = resource;
  const isForIt = ({ replaces }: Spare): boolean => replaces.uid === uidOf(object);
  const spare = effort.spare ?? (await findSpares(session, [operator], namespaceOf(object))).find(isForIt);
  const heir = spare
    ? (await finishReplacing(session, spare)).object
    : await session.cluster.get(addressOf(kind, object));
  if (heir === undefined || (spare === undefined && annotationOf(heir, stateKey) === undefined)) return false;
  effort.resource = { operator, kind, object: heir };
  effort.isGone = false;
  effort.spare = undefined;
  return true;
}

async function tryWhenDue(effort: Effort, prospect: Retriable): Promise<void> {
  const { session, options, resource } = effort;
  const { clock } = session;
  const { operation, attempt } = prospect;
  const policy = policyFor(resource, options.flags);
  const hasStopped = resource.operator.status(resource).phase === "failed";
  if (effort.state?.attempts) {
    // `retry --all` may be adding to our count.
    effort.state = readState(resource) ?? effort.state;
  } else if (options.fromTheStart) {
    effort.state ??= { attempts: 0, last: clock.now(), next: nextDue(1, policy, clock) };
  }
  const { attempts = 0, next = 0 } = effort.state ?? {};

  if (isSpent(policy, effort.state)) {
    if (!hasStopped && attempt.by === "patching" && !options.dryRun) return watch(effort);
    const message = `the ${operation} of ${labelFor(resource)} still fails after ${count(attempts, "retry")}, which is the limit`;
    throw new OperationFailed(message, { details: lastErrorOf(effort), advice: [retryAdvice(resource)] });
  }

  const left = next - clock.now();
  const failure = `${attempts === 0 ? `the ${operation}` : `attempt ${attempts}`} failed: ${effort.lastError ?? "its Secret does not exist"}`;
  // An operator that never stops may not have seen the attempt yet, so its error is old until the delay is over.
  const isNews = (hasStopped || left <= 0) && sayOnce(effort, failure);
  if (left <= 0) {
    if (attempts > 0 && clock.now() > effort.deadline) throw timedOut(effort);
    return tryNow(effort, prospect, attempts + 1, policy);
  }
  if (next > effort.deadline && hasStopped) {
    throw timedOut(effort, `the next attempt is due in ${roughly(left)}, past the timeout of`);
  }
  if (isNews) say(effort, `next attempt in ${roughly(left)}`);
  return watch(effort, next);
}

async function tryNow(
  effort: Effort,
  { operation, attempt }: Retriable,
  number: number,
  policy: RetryPolicy,
): Promise<void> {
  const { session, resource } = effort;
  const { dryRun, approve } = effort.options;
  const change = changeOf(resource, attempt);
  if (change && change.action !== effort.approved) {
    await approve?.(change);
    effort.approved = change.action;
  }
  const made = await makeAttempt(session, resource, { attempt, number, policy }, { dryRun });
  effort.spare = made.spare ?? effort.spare;
  see(effort, made.object);
  // Another run's attempt counts as this one.
  const wasCounted =
    annotationOf(resource.object, stateKey) !== annotationOf(effort.resource.object, stateKey);
  if (made.isOurs || made.spare || wasCounted) effort.state = made.state;
  if (!made.isOurs || dryRun) return;
  const how = attempt.by === "replacing" ? ", as a new object" : "";
  say(effort, `retrying the ${operation}${how} (${describeAttempt(number, policy)})`);
}
