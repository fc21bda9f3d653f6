import { changeAll, type ErrorListener } from "../../base/bulk.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { Failure } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { attempt, type Result } from "../../base/in-parallel.ts";
import { count } from "../../base/words.ts";
import { rankOf, runAbandon } from "../../engine/abandon.ts";
import { checkStorable } from "../../engine/ledger/ledger.ts";
import type { LedgerRecord } from "../../engine/ledger/record.ts";
import { explainWebhook } from "../../engine/webhook.ts";
import { refOf } from "../../k8s/objects.ts";
import type { Role } from "../../operators/interface/kinds.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor, labelFrom } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { type EventRecorder, eventRecorder } from "./event.ts";
import { keepSecret } from "./keep-secret.ts";
import type { Candidate } from "./plan.ts";

export interface AbandonResult {
  /** Undefined when the operator had removed its finalizer before we touched it. */
  record: LedgerRecord | undefined;
  /** The object, while other controllers' finalizers still hold it. */
  remains: Resource | undefined;
  keptSecret?: string;
}

export interface ExecuteRequest {
  keepSecrets: boolean;
  dryRun?: DryRun;
  /** Set when the objects are chosen for being stuck, and not by name. */
  stuck?: { olderThan: number; allNamespaces: boolean; selector?: string; broker?: string; role?: Role };
}

export interface ExecuteListener extends ErrorListener {
  onAbandoned(label: string, result: AbandonResult): void;
  /** After Ctrl-C too, when fewer than all may have been answered. */
  onAbandonEnd(counts: { total: number; answered: number; abandoned: number }): void;
}

const halfDone =
  "It is recorded, and may have lost its finalizer already, so that deleting it would not reach the broker. Run the same command again to finish.";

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
  const labelOf = ({ resource }: Candidate): string =>
    labelFrom(stuck?.allNamespaces ? undefined : context.cluster.namespace, resource);
  const recordEvent = eventRecorder(context);
  const failed = new Set<Candidate>();
  const held: Resource[] = [];
  let answered = 0;
  let abandoned = 0;

  const abandonUnlessBlocked = async (candidate: Candidate): Promise<AbandonResult> => {
    const { parent, resource } = candidate;
    if (!parent || !failed.has(parent)) return abandonOne(context, candidate, request, recordEvent, reader);
    throw new Failure(
      `${labelFor(resource)} was left alone, because ${labelFor(parent.resource)} could not be abandoned first`,
    );
  };
  const onOutcome = (candidate: Candidate, outcome: Result<AbandonResult>): void => {
    if ("error" in outcome) {
      failed.add(candidate);
      listener.onError(notAbandoned(labelOf(candidate), outcome.error));
    } else {
      if (outcome.value.remains && !dryRun) held.push(outcome.value.remains);
      if (outcome.value.record) abandoned++;
      listener.onAbandoned(labelOf(candidate), outcome.value);
    }
    if (++answered % stride === 0 && total > 10) progress?.update(`Abandoning: ${answered} of ${total}`);
  };

  try {
    for (const wave of groupBy(candidates, ({ resource }) => rankOf(resource)).values())
      await changeAll(wave, abandonUnlessBlocked, { labelOf, onOutcome });
    return held;
  } finally {
    progress?.stop();
    listener.onAbandonEnd({ total, answered, abandoned });
  }
}

async function abandonOne(
  context: UseCaseContext,
  { resource, record }: Candidate,
  { dryRun, keepSecrets }: ExecuteRequest,
  recordEvent: EventRecorder,
  reader: CachedReader,
): Promise<AbandonResult> {
  if (dryRun) checkStorable(record);
  const receipt = dryRun ? undefined : await context.ledger.open(record);
  let touched = false;
  const outcome = await attempt(async () => {
    const keptSecret = keepSecrets ? await keepSecret(context, resource, dryRun) : undefined;
    const onWritten = (): void => {
      touched = true;
    };
    const { object } = await runAbandon(context, resource, { reader, dryRun, onWritten });
    return { keptSecret, remains: object && { ...resource, object } };
  });

  // A record of something that never happened would later pass for an orphan.
  const withdrawn = !touched && (await receipt?.withdraw());
  if ("error" in outcome) {
    const error = await explainWebhook(context, outcome.error);
    if (touched && error instanceof Failure) error.advice.push({ say: halfDone });
    throw error;
  }
  const vanished = !touched && outcome.value.remains === undefined;
  if (vanished && (await context.cluster.get(refOf(resource.kind, resource.object))) !== undefined) {
    throw new Failure(
      `${labelFor(resource)} was deleted and created again since it was shown; the new one was left alone`,
    );
  }
  if (receipt && !withdrawn) await recordEvent(receipt.record);
  return { ...outcome.value, record: withdrawn ? undefined : (receipt?.record ?? record) };
}

function notAbandoned(label: string, error: unknown): unknown {
  return error instanceof Failure
    ? new Failure(`${label} was not abandoned: ${error.message}`, error)
    : error;
}
