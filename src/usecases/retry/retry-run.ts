import type { DryRun } from "../../base/dry-run.ts";
import { formatDuration } from "../../base/duration.ts";
import { TimedOut } from "../../base/errors.ts";
import type { Change } from "../../engine/consequences/consequence.ts";
import { doctorAdvice } from "../../engine/diagnose.ts";
import type { Session } from "../../engine/session.ts";
import { nextState } from "../../engine/watch.ts";
import { isTerminating, type KubeObject, refOf, uidOf } from "../../k8s/objects.ts";
import type { RetryPolicy } from "../../operators/interface/retry.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor, retryAdvice } from "../../operators/shared/naming.ts";
import type { RetryState } from "./annotations.ts";
import type { PendingReplacement } from "./pending-replacement.ts";

export interface RetryOptions {
  /** These settings win over the stored policy. */
  overrides: RetryPolicy;
  timeout: number;
  dryRun?: DryRun;
  /** The failure is yet to come, so even the first attempt is made after a delay. */
  fromTheStart?: boolean;
  /** The operator's latest word, while it works. */
  onProgress?(message: string): void;
  /** Called before the first attempt that deletes something, and throws to stop it. */
  approve?(change: Change): Promise<void>;
}

/** One run of retries over one object. */
export interface RetryRun {
  readonly session: Session;
  readonly options: RetryOptions;
  readonly deadline: number;
  readonly said: Set<string>;
  /** As it was last seen. */
  resource: Resource;
  isGone?: boolean;
  /** It was watched to vanish in the state of `resource`. */
  isFinal?: boolean;
  approved?: Change["action"];
  /** What is to be created once the object is gone. */
  replacement?: PendingReplacement;
  /** This run's count, which starts afresh whatever is stored. */
  state?: RetryState;
  /** Cleaning up wipes the broker's error from the status. */
  lastError?: string;
}

export function see(run: RetryRun, object: KubeObject | undefined): void {
  const { resource } = run;
  if (object && uidOf(object) === uidOf(resource.object)) run.resource = { ...resource, object };
  else run.isGone = true;
}

/** Until the object changes, or it is `until`. */
export async function watch(run: RetryRun, until = run.deadline): Promise<void> {
  const { session, deadline, resource } = run;
  const now = session.clock.now();
  if (now >= deadline) throw timedOut(run);
  const ref = refOf(resource.kind, resource.object);
  const onFinalState = (final: KubeObject): void => {
    see(run, final);
    run.isFinal = true;
  };
  see(run, await nextState(session, ref, resource.object, Math.min(until, deadline) - now, onFinalState));
}

export function say({ session, resource }: RetryRun, line: string): void {
  session.reporter.notice(`${labelFor(resource)}: ${line}`);
}

/** False if it was said before. */
export function sayOnce(run: RetryRun, line: string): boolean {
  if (run.said.has(line)) return false;
  run.said.add(line);
  say(run, line);
  return true;
}

export function lastErrorOf({ lastError }: RetryRun): string[] {
  return lastError === undefined ? [] : [`last error: ${lastError}`];
}

/** `how` is followed by the timeout. */
export function timedOut(run: RetryRun, how = "timed out after"): TimedOut {
  const { resource, replacement, options } = run;
  const goal = isTerminating(resource.object) && replacement === undefined ? "deleted" : "ready";
  const pending = replacement ? ["It is still being deleted; the next retry creates it anew."] : [];
  return new TimedOut(`${labelFor(resource)} is not ${goal} yet: ${how} ${formatDuration(options.timeout)}`, {
    details: [...lastErrorOf(run), ...pending],
    advice: [doctorAdvice(resource), retryAdvice(resource)],
  });
}
