import { svcat } from "../../base/advice.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { formatDuration } from "../../base/duration.ts";
import { TimedOut } from "../../base/errors.ts";
import { addressOf, isTerminating, type KubeObject, uidOf } from "../../k8s/objects.ts";
import { argumentsFor, labelFor, retryAdvice } from "../../operators/naming.ts";
import type { Resource } from "../../operators/operator.ts";
import type { RetryPolicy } from "../../operators/retrying.ts";
import type { Session } from "../../operators/session.ts";
import type { Change } from "../consequences/consequence.ts";
import { nextState } from "../watch.ts";
import type { Spare } from "./spare.ts";
import type { RetryState } from "./stored.ts";

export interface EffortOptions {
  flags: RetryPolicy;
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
export interface Effort {
  readonly session: Session;
  readonly options: EffortOptions;
  readonly deadline: number;
  readonly said: Set<string>;
  /** As it was last seen. */
  resource: Resource;
  isGone?: boolean;
  approved?: Change["action"];
  /** What is to be created once the object is gone. */
  spare?: Spare;
  /** This run's count, which starts afresh whatever is stored. */
  state?: RetryState;
  /** Cleaning up wipes the broker's error from the status. */
  lastError?: string;
}

export function see(effort: Effort, object: KubeObject | undefined): void {
  const { resource } = effort;
  if (object && uidOf(object) === uidOf(resource.object)) effort.resource = { ...resource, object };
  else effort.isGone = true;
}

/** Until the object changes, or it is `until`. */
export async function watch(effort: Effort, until = effort.deadline): Promise<void> {
  const { session, deadline, resource } = effort;
  const now = session.clock.now();
  if (now >= deadline) throw timedOut(effort);
  const address = addressOf(resource.kind, resource.object);
  see(effort, await nextState(session, address, resource.object, Math.min(until, deadline) - now));
}

export function say({ session, resource }: Effort, line: string): void {
  session.reporter.notice(`${labelFor(resource)}: ${line}`);
}

/** False if it was said before. */
export function sayOnce(effort: Effort, line: string): boolean {
  if (effort.said.has(line)) return false;
  effort.said.add(line);
  say(effort, line);
  return true;
}

export function lastErrorOf({ lastError }: Effort): string[] {
  return lastError === undefined ? [] : [`last error: ${lastError}`];
}

/** `how` is followed by the timeout. */
export function timedOut(effort: Effort, how = "timed out after"): TimedOut {
  const { resource, spare, options } = effort;
  const goal = isTerminating(resource.object) && spare === undefined ? "deleted" : "ready";
  const pending = spare ? ["It is still being deleted; the next retry creates it anew."] : [];
  return new TimedOut(`${labelFor(resource)} is not ${goal} yet: ${how} ${formatDuration(options.timeout)}`, {
    details: [...lastErrorOf(effort), ...pending],
    advice: [{ say: "See why:", run: svcat("doctor", ...argumentsFor(resource)) }, retryAdvice(resource)],
  });
}
