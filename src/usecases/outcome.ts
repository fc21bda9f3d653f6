// How a use case that created or changed one object ends.

import type { DryRun } from "../base/dry-run.ts";
import type { Difference } from "../catalog/parameters/compare.ts";
import type { Origin } from "../catalog/parameters/merge.ts";
import { doctorAdvice } from "../engine/diagnose.ts";
import type { Resource } from "../operators/operator.ts";
import { labelFor } from "../operators/shared/naming.ts";
import type { UseCaseContext } from "./context.ts";
import { waitWithProgress } from "./wait/wait-with-progress.ts";

export interface OutcomeOptions {
  dryRun?: DryRun;
  /** Whether to wait for the operator: for an operation that is in the way, and then for the result. */
  wait: boolean;
  timeout: number;
}

export interface Outcome {
  resource: Resource;
  result: "created" | "updated" | "touched" | "registered" | "sync requested" | "published" | "unchanged";
  /** Shown under the result. */
  lines?: string[];
  /** Shown in a dry run. */
  origins?: Origin[];
  changes?: Difference[];
}

export interface OutcomeListener {
  onOutcome(outcome: Outcome): Promise<void>;
  onReady(resource: Resource): void;
}

/** Says what happened, waits if asked to, and returns the object as it then is. */
export async function reportAndWait(
  context: UseCaseContext,
  outcome: Outcome,
  { dryRun, wait, timeout }: OutcomeOptions,
  listener: OutcomeListener,
): Promise<Resource> {
  const { resource, result } = outcome;
  await listener.onOutcome(outcome);
  if (result === "unchanged" && !wait && resource.operator.status(resource).phase === "failed") {
    context.reporter.warn(`${labelFor(resource)} has failed`, [doctorAdvice(resource)]);
  }
  if (!wait || dryRun) return resource;
  const oneAttempt = result === "sync requested" || (result === "updated" && resource.kind.role === "broker");
  const options = { timeout, oneAttempt, onDone: listener.onReady };
  const [ready = resource] = await waitWithProgress(context, [resource], "ready", options);
  return ready;
}
