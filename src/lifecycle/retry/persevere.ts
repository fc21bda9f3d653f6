import { type Advice, svcat } from "../../base/advice.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { formatDuration } from "../../base/duration.ts";
import { TimedOut } from "../../base/errors.ts";
import { count } from "../../base/words.ts";
import { addressOf, annotationOf, isTerminating, type KubeObject, uidOf } from "../../k8s/objects.ts";
import { argumentsFor, labelFor } from "../../operators/naming.ts";
import type { Resource } from "../../operators/operator.ts";
import type { Prospect, RetryPolicy } from "../../operators/retrying.ts";
import type { Session } from "../../operators/session.ts";
import { createSurvey } from "../../operators/survey.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { Refused } from "../run-steps.ts";
import { OperationFailed } from "../wait.ts";
import { nextState } from "../watch.ts";
import { assess, forgetAttempts, ledgerLookUp, makeAttempt, policyFor } from "./attempt.ts";
import { nextDue } from "./backoff.ts";
import { roughly } from "./describe.ts";
import { finishReplacing, type Spare } from "./spare.ts";
import { isSpent, type RetryState, readState, stateKey } from "./stored.ts";

export interface PersevereOptions {
  flags: RetryPolicy;
  timeout: number;
  dryRun?: DryRun;
  /** What an earlier run left to be created once the object is gone. */
  spare?: Spare;
  /** The failure is yet to come, so even the first attempt is made after a delay. */
  fromTheStart?: boolean;
  /** The operator's latest word, while it works. */
  onProgress?(message: string): void;
}

export interface Perseverance {
  resource: Resource;
  end: "ready" | "deleted" | "would be retried" | "would be waited for";
}

/** One run over one object. */
interface Effort {
  session: Session;
  options: PersevereOptions;
  deadline: number;
  resource: Resource;
  isGone: boolean;
  spare: Spare | undefined;
  /** Undefined until this run has failed or tried once: by name, the count starts afresh. */
  state: RetryState | undefined;
  /** Cleaning up wipes the broker's error from the status. */
  lastError: string | undefined;
  said: Set<string>;
}

type Retriable = Extract<Prospect, { outlook: "retriable" }>;

/** Tries until the object is ready or deleted, the limit is reached, or the time is up. */
export async function persevere(
  session: Session,
  ledger: Ledger,
  resource: Resource,
  options: PersevereOptions,
): Promise<Perseverance> {
  const { flags, dryRun, spare } = options;
  const isRecorded = ledgerLookUp(ledger);
  const deadline = session.clock.now() + options.timeout;
  const effort: Effort = {
    session,
    options,
    deadline,
    resource,
    isGone: false,
    spare,
    state: undefined,
    lastError: undefined,
    said: new Set(),
  };
  const ended = (end: Perseverance["end"]): Perseverance => ({ resource: effort.resource, end });

  for (;;) {
    if (effort.isGone) {
      if (effort.spare === undefined && isTerminating(effort.resource.object)) return ended("deleted");
      if (effort.spare === undefined)
        throw new OperationFailed(`${labelFor(resource)} was deleted before it became ready`);
      Object.assign(effort, {
        resource: await finishReplacing(session, effort.spare),
        isGone: false,
        spare: undefined,
      });
    }
    const prospect = await assess(effort.resource, flags, { survey: createSurvey(session), isRecorded });
    const status = resource.operator.status(effort.resource);
    if (status.phase === "failed" || status.phase === "retrying")
      effort.lastError = status.message ?? status.reason;

    if (prospect.outlook === "well") {
      if (!dryRun) await forgetAttempts(session, effort.resource);
      return ended("ready");
    }
    if (prospect.outlook === "refused") {
      throw new Refused(prospect.reason, { details: lastErrorOf(effort), advice: prospect.advice });
    }
    if (prospect.outlook === "retriable") {
      await tryWhenDue(effort, prospect);
      if (dryRun) return ended("would be retried");
    } else {
      if (status.phase === "retrying")
        sayOnce(
          effort,
          prospect.note ?? `${resource.operator.title} is retrying by itself; waiting for that`,
        );
      if (dryRun) return ended("would be waited for");
      options.onProgress?.(status.message ?? prospect.note ?? status.reason);
      await watch(effort, deadline);
    }
  }
}

async function tryWhenDue(effort: Effort, { operation, attempt }: Retriable): Promise<void> {
  const { session, options, resource } = effort;
  const { clock, reporter } = session;
  const policy = policyFor(resource, options.flags);
  const hasStopped = resource.operator.status(resource).phase === "failed";
  // Once we have counted, the stored count is the one to go by: `retry --all` may be adding to it.
  if (effort.state?.attempts) effort.state = readState(resource) ?? effort.state;
  else if (options.fromTheStart)
    effort.state ??= { attempts: 0, last: clock.now(), next: nextDue(1, policy, clock) };
  const { attempts = 0, next = 0 } = effort.state ?? {};
  const failure = `${attempts === 0 ? `the ${operation}` : `attempt ${attempts}`} failed: ${effort.lastError ?? "no reason given"}`;

  if (isSpent(policy, effort.state)) {
    if (!hasStopped && attempt.by === "patching" && !options.dryRun) return watch(effort, effort.deadline);
    throw new OperationFailed(
      `the ${operation} of ${labelFor(resource)} still fails after ${count(attempts, "retry")}, which is the limit`,
      {
        details: lastErrorOf(effort),
        advice: [againLater(resource)],
      },
    );
  }
  const isEarly = next > clock.now();
  // An operator that never stops may not have seen the attempt yet, so its error is old until the delay is over.
  const isNews = (hasStopped || !isEarly) && sayOnce(effort, failure);
  if (isEarly) {
    const delay = roughly(next - clock.now());
    if (next > effort.deadline && hasStopped)
      throw timedOut(effort, `the next attempt is due in ${delay}, past the timeout of`);
    if (isNews) reporter.notice(`${labelFor(resource)}: next attempt in ${delay}`);
    return watch(effort, next);
  }
  if (attempts > 0 && clock.now() > effort.deadline) throw timedOut(effort);

  const made = await makeAttempt(
    session,
    resource,
    { attempt, number: attempts + 1, policy },
    { dryRun: options.dryRun },
  );
  effort.spare = made.spare ?? effort.spare;
  see(effort, made.object);
  if (!made.isOurs) {
    // Another run's attempt counts as this one.
    if (made.spare !== undefined || isCountedAnew(resource, effort)) effort.state = made.state;
    return;
  }
  effort.state = made.state;
  const limit = policy.maxRetries === undefined ? "" : ` of ${policy.maxRetries}`;
  const how = attempt.by === "replacing" ? ", as a new object" : "";
  if (!options.dryRun)
    reporter.notice(
      `${labelFor(resource)}: retrying the ${operation}${how} (attempt ${attempts + 1}${limit})`,
    );
}

function isCountedAnew(before: Resource, { resource }: Effort): boolean {
  return annotationOf(before.object, stateKey) !== annotationOf(resource.object, stateKey);
}

function see(effort: Effort, object: KubeObject | undefined): void {
  if (object !== undefined && uidOf(object) === uidOf(effort.resource.object))
    effort.resource = { ...effort.resource, object };
  else effort.isGone = true;
}

/** Until the object changes, or it is `until`. */
async function watch(effort: Effort, until: number): Promise<void> {
  const { session, deadline, resource } = effort;
  const now = session.clock.now();
  if (now >= deadline) throw timedOut(effort);
  see(
    effort,
    await nextState(
      session,
      addressOf(resource.kind, resource.object),
      resource.object,
      Math.min(until, deadline) - now,
    ),
  );
}

function sayOnce({ session, resource, said }: Effort, line: string): boolean {
  if (said.has(line)) return false;
  said.add(line);
  session.reporter.notice(`${labelFor(resource)}: ${line}`);
  return true;
}

function lastErrorOf({ lastError }: Effort): string[] {
  return lastError === undefined ? [] : [`last error: ${lastError}`];
}

function againLater(resource: Resource): Advice {
  return { say: "Once the cause is mended, try again:", run: svcat("retry", ...argumentsFor(resource)) };
}

function timedOut(effort: Effort, how = "timed out after"): TimedOut {
  const { resource, spare, options } = effort;
  const goal = isTerminating(resource.object) && spare === undefined ? "deleted" : "ready";
  return new TimedOut(`${labelFor(resource)} is not ${goal} yet: ${how} ${formatDuration(options.timeout)}`, {
    details: [
      ...lastErrorOf(effort),
      ...(spare ? ["It is still being deleted; the next retry creates it anew."] : []),
    ],
    advice: [
      { say: "See what it waits for:", run: svcat("doctor", ...argumentsFor(resource)) },
      againLater(resource),
    ],
  });
}
