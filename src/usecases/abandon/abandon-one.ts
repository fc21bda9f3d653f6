import type { Advice } from "../../base/advice.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { Failure } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { type AbandonOptions, mayBeDeleting, restoreFinalizers, runAbandon } from "../../engine/abandon.ts";
import { checkStorable } from "../../engine/ledger/ledger.ts";
import type { LedgerRecord } from "../../engine/ledger/record.ts";
import type { LedgerSession } from "../../engine/ledger/session.ts";
import { pinned, RaceLost, Refused, runSteps } from "../../engine/run-steps.ts";
import { explainWebhook } from "../../engine/webhook.ts";
import { isStatusError } from "../../k8s/errors.ts";
import { refOf } from "../../k8s/objects.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import { done, type Procedure } from "../../operators/interface/steps.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { EventRecorder } from "./event.ts";
import { type HeldSecret, holdSecret } from "./keep-secret.ts";
import type { Candidate } from "./plan.ts";

export interface AbandonResult {
  /** Undefined when the operator had removed its finalizer before we touched it. */
  record: LedgerRecord | undefined;
  /** The object, while other controllers' finalizers still hold it. */
  remains: Resource | undefined;
  keptSecret?: string;
  /** The operator may have been deleting the service, and may finish that. */
  mayBeDeleted: boolean;
}

interface Options {
  dryRun?: DryRun;
  keepSecrets: boolean;
  reader: CachedReader;
  recordEvent: EventRecorder;
}

const runNearer: Advice = {
  say: "The operator undoes the first write before the second arrives. Run this nearer the API server, such as in a pod.",
};
const restored: Advice = { say: "Its finalizers are as they were before." };
const halfDone: Advice = {
  say: "It is recorded, and may have lost its finalizer already, so that deleting it would not reach the broker. Run the same command again to finish.",
};

/** Records the object, and asks its controller to leave it alone. It does not wait for the answer. */
export async function beginPause(session: LedgerSession, candidate: Candidate): Promise<void> {
  const { resource, record } = candidate;
  const receipt = await session.ledger.open(record);
  let touched = false;
  const procedure: Procedure = async (object, reader) => {
    if (object === undefined) return done;
    const present = { ...resource, object };
    candidate.mayBeDeleted ||= await mayBeDeleting(present, reader);
    const step = resource.operator.pause?.(present, reader) ?? done;
    return step.action === "wait" ? done : step;
  };
  const onWritten = (): void => {
    touched = true;
  };
  // `abandonOne` opens it again, and it is withdrawn there if nothing comes of it.
  await runSteps(session, pinned(resource), procedure, { onWritten }).finally(
    () => touched || receipt.withdraw(),
  );
}

/** The state in which the controller has stopped, or has had its time to. */
async function paused(session: LedgerSession, resource: Resource): Promise<Resource> {
  const { pause } = resource.operator;
  if (pause === undefined) return resource;
  const { object = resource.object } = await runSteps(
    session,
    { ...pinned(resource), object: undefined },
    (present, reader) => (present ? pause({ ...resource, object: present }, reader) : done),
  );
  return { ...resource, object };
}

/** Records the object and drops it. If it is turned down half way, everything is put back. */
export async function abandonOne(
  session: LedgerSession,
  candidate: Candidate,
  { dryRun, keepSecrets, reader, recordEvent }: Options,
): Promise<AbandonResult> {
  const { resource, record } = candidate;
  if (dryRun) checkStorable(record);
  const receipt = dryRun ? undefined : await session.ledger.open(record);
  let { mayBeDeleted } = candidate;
  let touched = false;
  let secret: HeldSecret | undefined;
  const options: AbandonOptions = {
    reader,
    dryRun,
    onWritten() {
      touched = true;
    },
    async onState(present, presentReader) {
      // Someone may have deleted it since the preview.
      if (!touched && present.object !== resource.object)
        mayBeDeleted ||= await mayBeDeleting(present, presentReader);
    },
  };
  const outcome = await attempt(async () => {
    const present = dryRun ? resource : await paused(session, resource);
    if (keepSecrets) secret = await holdSecret(session, resource, { reader, dryRun });
    // What the shared reader has cached is from before the pause.
    return runAbandon(session, present, present === resource ? options : { ...options, reader: undefined });
  });

  if ("error" in outcome) {
    const isPutBack = touched && wasTurnedDown(outcome.error) && (await putBack(session, resource));
    // The record stays while another run relies on it, and so does the Secret's second owner.
    if ((!touched || isPutBack) && (await receipt?.withdraw())) await attempt(async () => secret?.release());
    const error = await explainWebhook(session, outcome.error, resource);
    if (error instanceof RaceLost) error.advice.splice(0, error.advice.length, runNearer);
    if (touched && error instanceof Failure) error.advice.push(isPutBack ? restored : halfDone);
    throw error;
  }

  // A record of something that never happened would later pass for an orphan.
  const withdrawn = !touched && (await receipt?.withdraw());
  const { object } = outcome.value;
  if (!touched && !object && (await session.cluster.get(refOf(resource.kind, resource.object)))) {
    throw new Failure(
      `${labelFor(resource)} was deleted and created again since it was shown; the new one was left alone`,
    );
  }
  const [keptSecret] = await Promise.all([
    secret?.handOver(),
    receipt && !withdrawn && recordEvent(receipt.record),
  ]);
  if (receipt && resource.operator.isBorrowed?.(resource)) await session.ledger.close(record.uid, "borrowed");
  return {
    record: withdrawn ? undefined : (receipt?.record ?? record),
    remains: object && { ...resource, object },
    keptSecret,
    mayBeDeleted,
  };
}

/** After any other failure, a write may still be on its way. */
function wasTurnedDown(error: unknown): boolean {
  return error instanceof RaceLost || error instanceof Refused || isStatusError(error, "forbidden", "denied");
}

async function putBack(session: LedgerSession, resource: Resource): Promise<boolean> {
  const outcome = await attempt(() => restoreFinalizers(session, resource));
  return "value" in outcome && outcome.value;
}
