import { type BulkOptions, changeAll } from "../../base/bulk.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { minute } from "../../base/duration.ts";
import { Failure } from "../../base/errors.ts";
import { groupBy } from "../../base/group-by.ts";
import { attempt } from "../../base/in-parallel.ts";
import { abandoning, rankOf } from "../../engine/abandon.ts";
import { checkStorable } from "../../engine/ledger/ledger.ts";
import type { LedgerRecord } from "../../engine/ledger/record.ts";
import { pinned, runSteps } from "../../engine/run-steps.ts";
import { explainWebhook } from "../../engine/webhook.ts";
import { refOf } from "../../k8s/objects.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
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

export interface ExecuteOptions extends BulkOptions<Candidate, AbandonResult> {
  reader: CachedReader;
  dryRun?: DryRun;
  keepSecrets: boolean;
}

/** Abandons each candidate, and carries on past a failure. */
export async function executeAbandon(
  context: UseCaseContext,
  candidates: Candidate[],
  options: ExecuteOptions,
): Promise<void> {
  const recordEvent = eventRecorder(context);
  const failed = new Set<Candidate>();

  const abandonUnlessBlocked = async (candidate: Candidate): Promise<AbandonResult> => {
    const { parent, refusal, resource } = candidate;
    if (refusal) throw refusal;
    if (parent && failed.has(parent)) {
      throw new Failure(
        `${labelFor(resource)} was left alone, because ${labelFor(parent.resource)} could not be abandoned first`,
      );
    }
    return abandonOne(context, candidate, recordEvent, options);
  };

  for (const wave of groupBy(candidates, ({ resource }) => rankOf(resource)).values()) {
    await changeAll(wave, abandonUnlessBlocked, {
      labelOf: options.labelOf,
      onOutcome(candidate, outcome) {
        if ("error" in outcome) failed.add(candidate);
        options.onOutcome(candidate, outcome);
      },
    });
  }
}

async function abandonOne(
  context: UseCaseContext,
  { resource, record }: Candidate,
  recordEvent: EventRecorder,
  { reader, dryRun, keepSecrets }: ExecuteOptions,
): Promise<AbandonResult> {
  if (dryRun) checkStorable(record);
  const receipt = dryRun ? undefined : await context.ledger.open(record);
  let touched = false;
  const outcome = await attempt(async () => {
    const keptSecret = keepSecrets ? await keepSecret(context, resource, dryRun) : undefined;
    const onWritten = (): void => {
      touched = true;
    };
    const { object } = await runSteps(context, pinned(resource), abandoning(resource), {
      reader,
      dryRun,
      timeout: minute,
      onWritten,
    });
    return { keptSecret, remains: object && { ...resource, object } };
  });

  // A record of something that never happened would later pass for an orphan.
  const withdrawn = !touched && (await receipt?.withdraw());
  if ("error" in outcome) {
    const error = await explainWebhook(context, outcome.error);
    throw touched && error instanceof Failure ? halfDone(error) : error;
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

function halfDone(error: Failure): Failure {
  const say =
    "It is recorded, and may have lost its finalizer already, so that deleting it would not reach the broker. Run the same command again to finish.";
  return new Failure(error.message, {
    details: error.details,
    advice: [...error.advice, { say }],
    cause: error,
  });
}
