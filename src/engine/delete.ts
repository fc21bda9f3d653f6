import { svcat } from "../base/advice.ts";
import type { DryRun } from "../base/dry-run.ts";
import { Failure } from "../base/errors.ts";
import { inParallel } from "../base/in-parallel.ts";
import { isStatusError } from "../k8s/errors.ts";
import { isTerminating, uidOf } from "../k8s/objects.ts";
import type { Recorded } from "../operators/interface/deletion.ts";
import type { Facts } from "../operators/interface/describe.ts";
import type { CachedReader } from "../operators/interface/reader.ts";
import { formatDeletionPolicy } from "../operators/interface/retention.ts";
import { deleteStep, deleteUnchanged, done, type Procedure } from "../operators/interface/steps.ts";
import type { Resource } from "../operators/operator.ts";
import { argumentsFor, labelFor } from "../operators/shared/naming.ts";
import { draftRecord } from "./ledger/draft.ts";
import type { LedgerRecord } from "./ledger/record.ts";
import type { LedgerSession } from "./ledger/session.ts";
import { partsOf } from "./relatives.ts";
import { pinned, runSteps } from "./run-steps.ts";
import { verifyDeletion } from "./verify-deletion.ts";

export interface Deletion {
  /** As last seen. */
  resource: Resource;
  gone: boolean;
  /** It was watched to vanish in the state of `resource`. */
  isFinal?: boolean;
  /** Set when the service outlives the object. */
  retainedAs?: LedgerRecord;
  /** Set when the service may outlive the object, which nobody asked for. Its reason says why. */
  unprovenAs?: LedgerRecord;
  /** Why it is not known whether the service went with the object. */
  doubt?: string;
  /** It never made its service, and the broker was not asked to delete anything. */
  isSpared?: boolean;
  /** It is not `gone` until these are. */
  parts?: Deletion[];
}

function policyOf(resource: Resource): Facts["deletionPolicy"] {
  return resource.operator.facts(resource).deletionPolicy;
}

export function isRetained(resource: Resource): boolean {
  return policyOf(resource) === "retain";
}

/** Throws if an ordinary deletion would destroy something that was not asked for. Writes nothing. */
export async function checkDeletion(resource: Resource, reader: CachedReader): Promise<void> {
  const { operator, object } = resource;
  if (policyOf(resource) === "retain-requested" && !isTerminating(object)) {
    const setPolicy = (policy: string): ReturnType<typeof svcat> =>
      svcat("set", "deletion-policy", ...argumentsFor(resource), policy);
    throw new Failure(
      `${labelFor(resource)} asks to be retained, but that is NOT in force: deleting it would delete the service`,
      {
        advice: [
          { say: "To keep the service:", run: setPolicy("retain") },
          { say: "To let it be deleted:", run: setPolicy("delete") },
        ],
      },
    );
  }
  await operator.checkDeletion?.(resource, reader);
}

/** An object that is already on its way out keeps the record that says who removed it, and why. */
async function recordOf(
  session: LedgerSession,
  resource: Resource,
  why: Pick<LedgerRecord, "action" | "reason">,
  dryRun: DryRun | undefined,
): Promise<LedgerRecord> {
  const { object } = resource;
  const records = isTerminating(object) ? await session.ledger.read() : [];
  const earlier = records.find(({ uid, closed }) => uid === uidOf(object) && closed === undefined);
  if (earlier) return earlier;
  const draft = await draftRecord(session, resource, why);
  return dryRun ? draft : (await session.ledger.open(draft)).record;
}

/** A write that is turned away leaves the status as it was, and is no reason not to delete. */
async function rechecked(session: LedgerSession, resource: Resource): Promise<Resource> {
  const procedure = await resource.operator.recheck?.(resource, session);
  if (procedure === undefined) return resource;
  try {
    const { object = resource.object } = await runSteps(session, pinned(resource), procedure);
    return { ...resource, object };
  } catch (error) {
    if (isStatusError(error, "forbidden", "denied", "webhook-down")) return resource;
    throw error;
  }
}

async function recordIfUnproven(
  session: LedgerSession,
  resource: Resource,
  dryRun: DryRun | undefined,
): Promise<LedgerRecord | undefined> {
  const { operator } = resource;
  const recorded: Recorded = async ({ kind }) =>
    (await session.ledger.read())
      .filter((record) => !record.closed && record.operator === operator.id && record.object.kind === kind)
      .map(({ manifest }) => manifest);
  const reason = await operator.mayOutliveDeletion?.(resource, session.cachedReader(), recorded);
  return reason === undefined
    ? undefined
    : recordOf(session, resource, { action: "abandoned", reason }, dryRun);
}

/** The deletions of the objects that go after it. Those that are retained get their records. */
export async function partDeletionsOf(
  session: LedgerSession,
  resource: Resource,
  dryRun: DryRun | undefined,
): Promise<Deletion[]> {
  return inParallel(await partsOf(resource, session.cachedReader()), async (part) => ({
    resource: part,
    gone: false,
    retainedAs: isRetained(part) ? await recordOf(session, part, { action: "retained" }, dryRun) : undefined,
  }));
}

/** An ordinary deletion, which the operator passes on to the broker unless the object is retained. */
export async function requestDeletion(
  session: LedgerSession,
  shown: Resource,
  dryRun: DryRun | undefined,
): Promise<Deletion> {
  const resource = dryRun ? shown : await rechecked(session, shown);
  if (resource.operator.mustSpare?.(resource)) return dropUnmade(session, resource, dryRun);
  const parts = await partDeletionsOf(session, resource, dryRun);
  const retainedAs = isRetained(resource)
    ? await recordOf(session, resource, { action: "retained" }, dryRun)
    : undefined;
  const unprovenAs = retainedAs ? undefined : await recordIfUnproven(session, resource, dryRun);
  const policy = policyOf(resource);

  const procedure: Procedure = (object) => {
    if (object === undefined || isTerminating(object)) return done;
    if (policy === undefined) return deleteStep(resource.kind, object);
    const now = policyOf({ ...resource, object });
    if (now !== policy) {
      const reason = `${labelFor(resource)} was not deleted, because its deletion policy has just become "${formatDeletionPolicy(now)}"`;
      return { action: "refuse", reason };
    }
    return deleteUnchanged({ kind: resource.kind, object });
  };
  const { object } = await runSteps(session, pinned(resource), procedure, { dryRun });
  return {
    resource: { ...resource, object: object ?? resource.object },
    gone: object === undefined && parts.length === 0,
    retainedAs,
    unprovenAs,
    parts,
  };
}

async function dropUnmade(
  session: LedgerSession,
  resource: Resource,
  dryRun: DryRun | undefined,
): Promise<Deletion> {
  const procedure: Procedure = (object, reader) => {
    if (object === undefined) return done;
    const present = { ...resource, object };
    if (isTerminating(object) || resource.operator.mustSpare?.(present))
      return resource.operator.abandon(present, reader);
    const reason = `${labelFor(resource)} was not deleted, because it has just made its service`;
    return { action: "refuse", reason, advice: [{ say: "Look at it, and run the same command again." }] };
  };
  const { object } = await runSteps(session, pinned(resource), procedure, { dryRun });
  return {
    resource: { ...resource, object: object ?? resource.object },
    gone: object === undefined,
    isSpared: true,
  };
}

/** Once its object is gone: the deletion with what is known of its service, which gets a record if it remains. */
export async function concludeDeletion(session: LedgerSession, deletion: Deletion): Promise<Deletion> {
  const { resource, retainedAs, unprovenAs, isSpared, isFinal } = deletion;
  if (resource.kind.isComposite) {
    const parts = await inParallel(deletion.parts ?? [], (part) => concludeDeletion(session, part));
    const verdict = await verifyDeletion(session, resource);
    const doubt = verdict?.state === "unknown" ? verdict.why : parts.map(doubtAbout).find(Boolean);
    return { ...deletion, parts, doubt };
  }
  const { operator, object } = resource;
  if (retainedAs || unprovenAs || isSpared || operator.serviceState?.(resource) === "deleted")
    return deletion;
  const abandonedAs = await session.ledger.openedMeanwhile(uidOf(object));
  if (abandonedAs) return { ...deletion, unprovenAs: abandonedAs };
  const unfinished = isFinal ? operator.unfinishedDeletion?.(resource) : undefined;
  const verdict = unfinished ?? (await verifyDeletion(session, resource));
  if (verdict === undefined || verdict.state === "deleted") return deletion;
  if (verdict.state === "unknown") return { ...deletion, doubt: verdict.why };
  const why = { action: "abandoned", reason: verdict.why } as const;
  return { ...deletion, unprovenAs: await recordOf(session, resource, why, undefined) };
}

function doubtAbout({ resource, unprovenAs, doubt }: Deletion): string | undefined {
  return unprovenAs ? `${labelFor(resource)} is listed as an orphan` : doubt;
}

/** The same for a deletion that was asked for earlier, perhaps with another tool. `before` is as it was found. */
export async function concludeEarlierDeletion(
  session: LedgerSession,
  before: Resource,
  last: Pick<Deletion, "resource" | "isFinal" | "parts">,
): Promise<Deletion> {
  const retainedAs = isRetained(before)
    ? await recordOf(session, before, { action: "retained" }, undefined)
    : undefined;
  return concludeDeletion(session, { ...last, gone: true, retainedAs });
}
