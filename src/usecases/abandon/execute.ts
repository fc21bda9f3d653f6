import { changeAll, type ErrorListener } from "../../base/bulk.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { Failure } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import type { Result } from "../../base/in-parallel.ts";
import { count } from "../../base/words.ts";
import { rankOf } from "../../engine/abandon.ts";
import type { Role } from "../../operators/interface/kinds.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor, labelFrom } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { type AbandonResult, abandonOne, beginPause } from "./abandon-one.ts";
import { eventRecorder } from "./event.ts";
import type { Candidate } from "./plan.ts";
import { notAbandoned } from "./refusals.ts";

export interface ExecuteRequest {
  keepSecrets: boolean;
  dryRun?: DryRun;
  /** Set when the objects are chosen for being stuck, and not by name. */
  stuck?: { olderThan: number; allNamespaces: boolean; selector?: string; broker?: string; role?: Role };
}

export interface ExecuteListener extends ErrorListener {
  onAbandoned(label: string, result: AbandonResult, resource: Resource): void;
  /** After Ctrl-C too, when fewer than all may have been answered. */
  onAbandonEnd(counts: { total: number; answered: number; abandoned: number }): void;
}

export function labeller(
  { cluster }: UseCaseContext,
  { stuck }: ExecuteRequest,
): (candidate: Candidate) => string {
  return ({ resource }) => labelFrom(stuck?.allNamespaces ? undefined : cluster.namespace, resource);
}

/** Those of one wave are independent of each other. Composites go last, from the bottom up. */
function wavesOf(candidates: Candidate[]): Candidate[][] {
  const [plain, composites] = [
    candidates.filter(({ parts }) => !parts),
    candidates.filter(({ parts }) => parts),
  ];
  return [
    ...groupBy(plain, ({ resource }) => rankOf(resource)).values(),
    ...groupBy(composites.reverse(), ({ parts }) => parts?.length).values(),
  ];
}

/** Abandons each candidate, and carries on past a failure. Returns those that others' finalizers still hold. */
export async function executeAbandon(
  context: UseCaseContext,
  candidates: Candidate[],
  request: ExecuteRequest,
  listener: ExecuteListener,
  reader: CachedReader,
): Promise<Resource[]> {
  const { dryRun, stuck } = request;
  const total = candidates.length;
  const progress =
    stuck && !dryRun ? await context.ui.progress(`Abandoning ${count(total, "object")}`) : undefined;
  // In a pipe every update is a line, so there are about ten.
  const stride = Math.ceil(total / 10);
  const labelOf = labeller(context, request);
  const recordEvent = eventRecorder(context);
  const failed = new Set<Candidate>();
  const held: Resource[] = [];
  let answered = 0;
  let abandoned = 0;

  const abandonUnlessBlocked = async (candidate: Candidate): Promise<AbandonResult> => {
    const { parent, parts = [], resource } = candidate;
    const blocker = [parent, ...parts].find((other) => other && failed.has(other));
    if (!blocker) return abandonOne(context, candidate, { ...request, recordEvent, reader });
    throw new Failure(
      `${labelFor(resource)} was left alone, because ${labelFor(blocker.resource)} could not be abandoned first`,
    );
  };
  const onOutcome = (candidate: Candidate, outcome: Result<AbandonResult>): void => {
    if ("error" in outcome) {
      failed.add(candidate);
      listener.onError(notAbandoned([labelOf(candidate)], outcome.error));
    } else {
      if (outcome.value.remains && !dryRun) held.push(outcome.value.remains);
      if (outcome.value.record) abandoned++;
      listener.onAbandoned(labelOf(candidate), outcome.value, candidate.resource);
    }
    if (++answered % stride === 0 && total > 10) progress?.update(`Abandoning: ${answered} of ${total}`);
  };

  try {
    const pausable = dryRun ? [] : candidates.filter(({ resource }) => resource.operator.pause);
    await changeAll(pausable, (candidate) => beginPause(context, candidate), {
      labelOf,
      onOutcome: (candidate, outcome) => "error" in outcome && onOutcome(candidate, outcome),
    });
    for (const wave of wavesOf(candidates.filter((candidate) => !failed.has(candidate))))
      await changeAll(wave, abandonUnlessBlocked, { labelOf, onOutcome });
    return held;
  } finally {
    progress?.stop();
    listener.onAbandonEnd({ total, answered, abandoned });
  }
}
