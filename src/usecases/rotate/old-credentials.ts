// Old credentials are a record in the ledger, or else an object that the operator made for them.

import { Failure } from "../../base/errors.ts";
import { checkDeletion, concludeDeletion, requestDeletion } from "../../engine/delete.ts";
import type { HolderIndex } from "../../engine/holders.ts";
import { draftRecord } from "../../engine/ledger/draft.ts";
import { argumentsForOrphan } from "../../engine/ledger/orphan-names.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { pinned, type RunOptions, runSteps } from "../../engine/run-steps.ts";
import { namespaceOf } from "../../k8s/objects.ts";
import { done, type Procedure } from "../../operators/interface/steps.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import { abandonOne } from "../abandon/abandon-one.ts";
import { planAbandon } from "../abandon/plan.ts";
import type { UseCaseContext } from "../context.ts";
import { readLedger } from "../find-orphan.ts";
import { executePurge } from "../purge/execute.ts";
import type { PreparedRotation } from "./prepare.ts";

type Options = Pick<RunOptions, "timeout" | "onStep">;

const reason = "replaced by a rotation";

/** While the binding still has them. The record's ID is the rotation's, since the object may live on. */
export async function recordOld(
  context: UseCaseContext,
  { state, plan }: PreparedRotation,
  present: Resource,
): Promise<void> {
  if (plan.retired || plan.noOverlap || present.operator.facts(present).externalId !== state.from) return;
  const draft = await draftRecord(context, present, { action: "abandoned", reason });
  await context.ledger.open({ ...draft, uid: state.id });
}

/** False when there was nothing left to revoke. */
export async function revokeOld(
  context: UseCaseContext,
  rotation: PreparedRotation,
  options: Options,
): Promise<boolean> {
  const retired = await retiredObject(context, rotation);
  if (retired) return unbind(context, retired, options);
  const index = readLedger(context);
  const orphan = await openRecordOf(index, rotation);
  if (orphan) await executePurge(context, index, { orphan, named: [orphan] }, options);
  return orphan !== undefined;
}

export interface Kept {
  /** The ID of their record, and the words that name it on a command line. */
  record: string;
  words: string[];
}

/** Undefined when they have been revoked already. */
export async function keepOld(
  context: UseCaseContext,
  rotation: PreparedRotation,
): Promise<Kept | undefined> {
  const retired = await retiredObject(context, rotation);
  const reader = context.cachedReader();
  for (const candidate of retired ? await planAbandon(context, [retired], { reader, reason }) : [])
    await abandonOne(context, candidate, { keepSecrets: false, reader, recordEvent: async () => {} });
  const index = readLedger(context);
  const orphan = await openRecordOf(index, rotation);
  return orphan && { record: orphan.record.uid, words: await argumentsForOrphan(index, orphan) };
}

async function retiredObject(
  context: UseCaseContext,
  { binding: { operator }, plan }: PreparedRotation,
): Promise<Resource | undefined> {
  const subject = await plan.retired?.(context.cachedReader());
  return subject && { ...subject, operator };
}

/** The annotation is anyone's who may edit the binding, so it reaches no other namespace's records. */
async function openRecordOf(
  index: HolderIndex,
  { binding: { operator, kind, object }, state }: PreparedRotation,
): Promise<Orphan | undefined> {
  const records = await index.recordsOf({ operator, kind, id: state.from });
  const open = records.filter((record) => !record.closed && record.object.namespace === namespaceOf(object));
  return (await index.withPresence(open)).findLast(({ presence }) => presence === "gone");
}

async function unbind(context: UseCaseContext, retired: Resource, options: Options): Promise<true> {
  await checkDeletion(retired, context.cachedReader());
  const deletion = await requestDeletion(context, retired, undefined);
  const gone: Procedure = (object) => {
    if (object === undefined) return done;
    const { message, reason } = retired.operator.status({ ...retired, object });
    return { action: "wait", for: `the old credentials to be revoked (${message ?? reason})` };
  };
  await runSteps(context, { ...pinned(retired), object: undefined }, gone, options);
  const { unprovenAs, doubt = unprovenAs?.reason } = await concludeDeletion(context, deletion);
  if (doubt === undefined) return true;
  throw new Failure(`${labelFor(retired)} is gone, but its credentials may still work: ${doubt}`);
}
