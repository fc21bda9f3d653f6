import { svcat } from "../../base/advice.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { Failure } from "../../base/errors.ts";
import { listOf } from "../../base/words.ts";
import type { Consequence } from "../../engine/consequences/consequence.ts";
import { forecastChange } from "../../engine/consequences/forecast.ts";
import { isRetained } from "../../engine/delete.ts";
import { draftRecord } from "../../engine/ledger/draft.ts";
import type { Receipt } from "../../engine/ledger/ledger.ts";
import { idsOf, type LedgerRecord } from "../../engine/ledger/record.ts";
import type { LedgerSession } from "../../engine/ledger/session.ts";
import { type ResourceName, requireResource } from "../../engine/locate.ts";
import { blockingBindingsOf, leavesOf } from "../../engine/relatives.ts";
import { pinned, Refused, type RunOptions, runSteps } from "../../engine/run-steps.ts";
import { mayHaveLanded, StatusError } from "../../k8s/errors.ts";
import { refOf, uidOf } from "../../k8s/objects.ts";
import type { DeletionPolicy } from "../../operators/interface/retention.ts";
import type { Procedure } from "../../operators/interface/steps.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { argumentsFor, labelFor } from "../../operators/shared/naming.ts";
import { confirmConsequences, showConsequences } from "../confirm-consequences.ts";
import type { UseCaseContext } from "../context.ts";
import { withProgress } from "../progress.ts";

export interface PolicyOptions {
  dryRun?: DryRun;
  timeout: number;
}

export interface SetDeletionPolicyRequest extends PolicyOptions {
  target: ResourceName;
  policy: DeletionPolicy;
}

export interface PolicyOutcome {
  resource: Resource;
  changed: boolean;
  /** The open record of a retained service. */
  record?: LedgerRecord;
}

/** A composite's policy is that of its parts, so there is an outcome for each. */
export async function setDeletionPolicy(
  context: UseCaseContext,
  { target, policy, dryRun, timeout }: SetDeletionPolicyRequest,
  onOutcome: (outcome: PolicyOutcome) => Promise<void>,
): Promise<void> {
  const leaves = await leavesToSet(
    context,
    await requireResource(context, context.operators, target),
    policy,
  );
  const consequences: Consequence[] = [];
  for (const resource of policy === "delete" ? leaves : []) {
    const firstStep = await supported(resource.operator.retention).next(
      resource,
      policy,
      context.cachedReader(),
    );
    if (firstStep.action !== "refuse")
      consequences.push(
        ...(await forecastChange(context, { action: "stop-retaining", resource })).consequences,
      );
  }
  await confirmConsequences(context, consequences, dryRun);
  for (const leaf of leaves)
    await onOutcome(await applyDeletionPolicy(context, leaf, policy, { dryRun, timeout }));
}

/** The objects that carry this one's policy. If one part of a composite would refuse it, none gets it. */
export async function leavesToSet(
  context: UseCaseContext,
  resource: Resource,
  policy: DeletionPolicy,
): Promise<Resource[]> {
  if (!resource.kind.isComposite) return [resource];
  const reader = context.cachedReader();
  const leaves = await leavesOf(resource, reader);
  for (const each of [resource, ...leaves]) {
    const step = await supported(resource.operator.retention).next(each, policy, reader);
    if (step.action === "refuse") throw new Refused(step.reason, { advice: step.advice });
  }
  if (leaves.length === 0)
    throw new Failure(`${labelFor(resource)} has no resources yet that could have a policy`);
  return leaves;
}

/** Puts the policy in force, and asks nothing. */
export async function applyDeletionPolicy(
  context: UseCaseContext,
  resource: Resource,
  policy: DeletionPolicy,
  options: PolicyOptions,
): Promise<PolicyOutcome> {
  const label = labelFor(resource);
  // A retained object goes at once when it is deleted, and does not wait for its bindings.
  const bindings = policy === "retain" ? await blockingBindingsOf(resource, context.cachedReader()) : [];
  if (policy === "retain")
    showConsequences(
      context.reporter,
      (await forecastChange(context, { action: "retain", resource })).consequences,
    );
  const outcome = await withProgress(context, label, ({ onStep }) =>
    writePolicy(context, resource, policy, { ...options, onStep }),
  );
  if (outcome.record) context.reporter.notice(`${label} is recorded in the ledger: ${idsOf(outcome.record)}`);
  if (bindings.length > 0) {
    const run = svcat("deprovision", ...argumentsFor(resource), "--cascade");
    context.reporter.warn(
      `deleting ${label} or its namespace with another tool would strand ${listOf(bindings.map(labelFor))}, which could then not be unbound`,
      [{ say: "When the time comes, this unbinds first:", run }],
    );
  }
  return outcome;
}

export async function recordRetention(session: LedgerSession, resource: Resource): Promise<Receipt> {
  return session.ledger.open(await draftRecord(session, resource, { action: "retained" }));
}

/**
 * A retained object can be deleted by any tool without our knowing, so its record is opened before retention
 * starts and closed after it ends.
 */
async function writePolicy(
  session: UseCaseContext,
  resource: Resource,
  policy: DeletionPolicy,
  options: RunOptions,
): Promise<PolicyOutcome> {
  const retention = supported(resource.operator.retention, argumentsFor(resource));
  let present = resource;
  let receipt: Receipt | undefined;
  let hasWritten = false;
  const onWritten = (): void => {
    hasWritten = true;
  };
  const procedure: Procedure = async (object, reader) => {
    if (object === undefined)
      return { action: "refuse", reason: `${labelFor(resource)} was deleted meanwhile` };
    present = { ...resource, object };
    const step = await retention.next(present, policy, reader);
    const isImminent = step.action !== "wait" && step.action !== "refuse";
    if (policy === "retain" && isImminent && !options.dryRun)
      receipt ??= await recordRetention(session, present);
    return step;
  };
  try {
    const { written } = await runSteps(session, pinned(resource), procedure, { ...options, onWritten });
    // Two people may set opposite policies at once. Each looks last at what the other writes first.
    if (receipt && hasWritten) await session.ledger.open(receipt.record);
    if (policy === "delete" && !options.dryRun) await closeRecord(session, resource);
    return { resource: present, changed: hasWritten || written.length > 0, record: receipt?.record };
  } catch (error) {
    const wasTurnedDown = error instanceof Refused || (error instanceof StatusError && !mayHaveLanded(error));
    if (wasTurnedDown && !hasWritten && !isRetained(present)) await receipt?.withdraw();
    throw error;
  }
}

async function closeRecord(session: LedgerSession, resource: Resource): Promise<void> {
  const uid = uidOf(resource.object);
  if (!(await session.ledger.close(uid, "no longer retained"))) return;
  const object = await session.cluster.get(refOf(resource.kind, resource.object));
  const present = object && uidOf(object) === uid ? { ...resource, object } : undefined;
  if (present && isRetained(present)) await recordRetention(session, present);
}
