import { Failure } from "../../base/errors.ts";
import { type HolderIndex, serviceOf } from "../../engine/holders.ts";
import { closeService } from "../../engine/ledger/close-service.ts";
import { labelOfRecord } from "../../engine/ledger/record.ts";
import { type RunOptions, runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import { watchLag, watchObject } from "../../engine/watch.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import type { Purge } from "../../operators/interface/adoption.ts";
import type { Procedure } from "../../operators/interface/steps.ts";
import type { UseCaseContext } from "../context.ts";
import { type PurgeTarget, preparePurge } from "./prepare.ts";

type PurgeOptions = Pick<RunOptions, "dryRun" | "timeout" | "onStep">;

/** A confirmation that we missed is had by asking again: a broker confirms what is gone already. */
const mostRounds = 3;
/** Closes the records of the service and of its bindings, and only on the broker's confirmation. */
export async function executePurge(
  context: UseCaseContext,
  index: HolderIndex,
  target: PurgeTarget,
  options: PurgeOptions,
): Promise<void> {
  const { orphan } = target;
  for (let round = 1; round <= mostRounds; round++) {
    const { plan, parts, takenAlong } = await preparePurge(context, index, target);
    if (options.dryRun) {
      await runSteps(context, { ref: plan.ref }, plan.procedure, options);
      return;
    }
    for (const part of round === 1 ? parts : [])
      await executePurge(context, index, { orphan: part, named: [...target.named, ...parts] }, options);
    if (await runToConfirmation(context, plan, options)) {
      for (const { record } of takenAlong) await context.ledger.close(record.uid, "purged");
      const service = serviceOf(orphan);
      if (service) await closeService(context.ledger, index, service, "purged");
      else await context.ledger.close(orphan.record.uid, "purged");
      return;
    }
  }
  throw new Failure(
    `the broker never confirmed that ${labelOfRecord(orphan.record)} is deleted, so its record stays open`,
    {
      advice: [{ say: "Run the same command again, or check at the broker." }],
    },
  );
}

/** The proof is in the object's last state, which only a watch that was open all along is sure to see. */
async function runToConfirmation(
  session: Session,
  { ref, procedure, confirms }: Purge,
  options: PurgeOptions,
): Promise<boolean> {
  if (confirms === undefined) {
    await runSteps(session, { ref }, procedure, options);
    return true;
  }
  const cancel = new AbortController();
  let isConfirmed = false;
  const see = (object: KubeObject | undefined): boolean => {
    isConfirmed ||= object !== undefined && confirms(object);
    return isConfirmed;
  };
  const watching = watchObject(session, ref, { cancel: cancel.signal }, (present, final) =>
    see(present ?? final),
  ).catch(() => undefined);
  const observed: Procedure = (object, reader) => {
    see(object);
    return procedure(object, reader);
  };
  try {
    await runSteps(session, { ref }, observed, options);
    if (!isConfirmed) await Promise.race([watching, session.clock.sleep(watchLag, cancel.signal)]);
    return isConfirmed;
  } finally {
    cancel.abort();
  }
}
