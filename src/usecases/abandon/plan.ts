import { groupBy } from "../../base/group-by.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { memoize } from "../../base/memoize.ts";
import { mayBeDeleting, rankOf } from "../../engine/abandon.ts";
import { type Diagnosis, diagnose } from "../../engine/diagnose.ts";
import { createHolderIndex } from "../../engine/holders.ts";
import { draftRecord } from "../../engine/ledger/draft.ts";
import { isSameCluster, type LedgerRecord } from "../../engine/ledger/record.ts";
import type { LedgerSession } from "../../engine/ledger/session.ts";
import { dependentsOf, instanceOf, partsOf } from "../../engine/relatives.ts";
import { Refused } from "../../engine/run-steps.ts";
import { formerInstanceOf, recordedUnder } from "../../engine/stranded.ts";
import { uidOf } from "../../k8s/objects.ts";
import { type CachedReader, visible } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";

/** One object of a preview, with all that is known before anything is written. */
export interface Candidate {
  resource: Resource;
  diagnosis: Diagnosis;
  record: LedgerRecord;
  /** What must have been abandoned before this one may be. A composite has only to be paused, and goes last. */
  parent?: Candidate;
  /** Of a composite: all that is beneath it. */
  parts?: Candidate[];
  /** It may not go while its parent stays. */
  needsParent?: boolean;
  /** The operator knows no safe way, even with its parent gone. */
  refusal?: Refused;
  /** The operator may be deleting its service this moment. */
  mayBeDeleted: boolean;
}

export interface PlanOptions {
  reader: CachedReader;
  reason?: string;
  /** Only the objects of this broker. */
  broker?: string;
  stuckAfter?: number;
}

const deletionUnderWay = "its deletion was under way when it was abandoned, and may have gone through";

/** Reads only. The candidates come in the order in which they must be abandoned. */
export async function planAbandon(
  session: LedgerSession,
  resources: Resource[],
  { reader, reason, broker, stuckAfter }: PlanOptions,
): Promise<Candidate[]> {
  const earlierRecords = memoize(() => session.ledger.read());
  const byOperator = [...groupBy(resources, ({ operator }) => operator)];
  const operators = byOperator.map(([operator]) => operator);
  const index = createHolderIndex(session, session.ledger, operators, reader);
  await Promise.all(byOperator.map(([operator, own]) => operator.prefetch?.(own, reader, session)));

  const unique = new Map(resources.map((resource) => [uidOf(resource.object), resource]));
  const drafted = await inParallel([...unique.values()], async (resource): Promise<Candidate> => {
    const [diagnosis, draft, mayBeDeleted] = await Promise.all([
      diagnose(resource, reader, stuckAfter),
      draftRecord(session, resource, { action: "abandoned", reason }, reader),
      mayBeDeleting(resource, reader),
    ]);
    const record = mayBeDeleted ? { ...draft, lastError: draft.lastError ?? deletionUnderWay } : draft;
    const candidate = { resource, diagnosis, record, mayBeDeleted };
    if (resource.kind.role !== "binding") return candidate;
    const former = await formerInstanceOf(index, resource);
    if (former) return { ...candidate, record: recordedUnder(former, record) };
    if (await instanceOf(resource, reader)) return candidate;
    return { ...candidate, record: withInstanceIds(record, resource, await earlierRecords()) };
  });

  const candidates = drafted
    .filter(({ record }) => broker === undefined || record.broker?.name === broker)
    .sort((one, other) => rankOf(one.resource) - rankOf(other.resource));
  const byUid = new Map(candidates.map((candidate) => [candidate.record.uid, candidate]));
  await inParallel(candidates, (candidate) => linkDependents(candidate, byUid, reader));
  await linkParts(candidates, byUid, reader);
  await inParallel(candidates, (candidate) => consultOperator(candidate, reader));
  return candidates;
}

/** A binding's IDs are of no use without its instance's, which by now only the ledger may know. */
function withInstanceIds(record: LedgerRecord, binding: Resource, earlier: LedgerRecord[]): LedgerRecord {
  const ref = binding.operator.facts(binding).instance;
  const instance = earlier.findLast(
    ({ object, operator, cluster, closed }) =>
      closed === undefined &&
      operator === record.operator &&
      isSameCluster(cluster, record.cluster) &&
      object.kind === ref?.kind.kind &&
      object.name === ref.name &&
      object.namespace === ref.namespace,
  );
  if (instance === undefined) return record;
  const { broker, className, planName, unverified } = instance;
  return { ...record, broker, className, planName, unverified, ids: { ...instance.ids, ...record.ids } };
}

async function linkDependents(
  candidate: Candidate,
  batch: Map<string, Candidate>,
  reader: CachedReader,
): Promise<void> {
  const { resource } = candidate;
  for (const dependent of visible(await dependentsOf(resource, reader)) ?? []) {
    const child = batch.get(uidOf(dependent.object));
    if (child && rankOf(child.resource) > rankOf(resource)) child.parent = candidate;
  }
}

/** Also puts each composite before its parts. */
async function linkParts(
  candidates: Candidate[],
  batch: Map<string, Candidate>,
  reader: CachedReader,
): Promise<void> {
  await inParallel(
    candidates.filter(({ resource }) => resource.kind.isComposite),
    async (composite) => {
      const parts = await partsOf(composite.resource, reader);
      composite.parts = parts.flatMap(({ object }) => batch.get(uidOf(object)) ?? []);
    },
  );
  candidates.sort((one, other) => (other.parts?.length ?? 0) - (one.parts?.length ?? 0));
  // The nearest composite has the fewest parts, and so comes last. A damaged one may be its own part.
  for (const [index, composite] of candidates.entries())
    for (const part of composite.parts ?? [])
      if (candidates.indexOf(part, index + 1) > 0) part.parent = composite;
}

async function consultOperator(candidate: Candidate, reader: CachedReader): Promise<void> {
  const { resource, parent } = candidate;
  const now = await resource.operator.abandon(resource, reader);
  // An environment holds services that have nothing to do with each other.
  candidate.needsParent = parent?.resource.kind.role !== "environment" || now.action === "refuse";
  const step =
    parent && now.action === "refuse"
      ? await resource.operator.abandon(resource, without(parent, reader))
      : now;
  if (step.action === "refuse") candidate.refusal = new Refused(step.reason, { advice: step.advice });
}

/** The cluster as it will be once this candidate and its ancestors are gone. */
function without({ record, parent }: Candidate, reader: CachedReader): CachedReader {
  const base = parent ? without(parent, reader) : reader;
  return {
    ...base,
    async find(ref) {
      const found = await base.find(ref);
      return typeof found === "object" && uidOf(found) === record.uid ? undefined : found;
    },
  };
}
