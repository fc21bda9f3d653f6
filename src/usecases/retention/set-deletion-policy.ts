import type { DryRun } from "../../base/dry-run.ts";
import { draftRecord } from "../../engine/ledger/draft.ts";
import type { Ledger, Receipt } from "../../engine/ledger/ledger.ts";
import type { LedgerRecord } from "../../engine/ledger/record.ts";
import { bindingsOf } from "../../engine/relatives.ts";
import { pinned, Refused, type RunOptions, runSteps } from "../../engine/run-steps.ts";
import { mayHaveLanded, StatusError } from "../../k8s/errors.ts";
import { refOf, uidOf } from "../../k8s/objects.ts";
import { createCachedReader, visible } from "../../operators/cached-reader.ts";
import type { DeletionPolicy } from "../../operators/keeping.ts";
import { argumentsFor, labelFor } from "../../operators/naming.ts";
import { type Resource, supported } from "../../operators/operator.ts";
import type { Session } from "../../operators/session.ts";

export interface PolicyOptions extends Pick<RunOptions, "timeout" | "onStep"> {
  dryRun?: DryRun;
}

export interface PolicyOutcome {
  resource: Resource;
  changed: boolean;
  /** The open record of a retained service. */
  record?: LedgerRecord;
}

export async function recordRetention(
  session: Session,
  ledger: Ledger,
  resource: Resource,
): Promise<Receipt> {
  return ledger.open(await draftRecord(session, resource, { action: "retained" }));
}

/**
 * A retained object can be deleted by any tool without our knowing, so its record is opened before retention
 * starts and closed after it ends.
 */
export async function setDeletionPolicy(
  session: Session,
  ledger: Ledger,
  resource: Resource,
  policy: DeletionPolicy,
  options: PolicyOptions = {},
): Promise<PolicyOutcome> {
  const retention = supported(resource.operator.retention, argumentsFor(resource));
  let present = resource;
  let receipt: Receipt | undefined;
  let hasWritten = false;
  try {
    const { written } = await runSteps(
      session,
      pinned(resource),
      async (object) => {
        if (object === undefined)
          return { action: "refuse", reason: `${labelFor(resource)} was deleted meanwhile` };
        present = { ...resource, object };
        const step = retention.next(present, policy);
        const isImminent = step.action !== "wait" && step.action !== "refuse";
        if (policy === "retain" && isImminent && !options.dryRun) {
          receipt ??= await recordRetention(session, ledger, present);
        }
        return step;
      },
      {
        ...options,
        onWritten: () => {
          hasWritten = true;
        },
      },
    );
    // Two people may set opposite policies at once. Each looks last at what the other writes first.
    if (receipt && hasWritten) await ledger.open(receipt.record);
    if (policy === "delete" && !options.dryRun) await closeRecord(session, ledger, resource);
    return { resource: present, changed: hasWritten || written.length > 0, record: receipt?.record };
  } catch (error) {
    const wasTurnedDown = error instanceof Refused || (error instanceof StatusError && !mayHaveLanded(error));
    const isRetained = resource.operator.facts(present).deletionPolicy === "retain";
    if (wasTurnedDown && !hasWritten && !isRetained) await receipt?.withdraw();
    throw error;
  }
}

async function closeRecord(session: Session, ledger: Ledger, resource: Resource): Promise<void> {
  const uid = uidOf(resource.object);
  if (!(await ledger.close(uid, "no longer retained"))) return;
  const object = await session.cluster.get(refOf(resource.kind, resource.object));
  const present = object && uidOf(object) === uid ? { ...resource, object } : undefined;
  if (present && resource.operator.facts(present).deletionPolicy === "retain") {
    await recordRetention(session, ledger, present);
  }
}

/** A retained object goes at once when it is deleted, and does not wait for these. */
export async function bindingsAtRisk(session: Session, resource: Resource): Promise<Resource[]> {
  return visible(await bindingsOf(resource, createCachedReader(session))) ?? [];
}
