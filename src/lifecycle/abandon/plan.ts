import { groupBy } from "../../base/group-by.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { uidOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import type { Session } from "../../operators/session.ts";
import { type Survey, visible } from "../../operators/survey.ts";
import { type Diagnosis, diagnose } from "../diagnose.ts";
import { createHolderIndex } from "../holders.ts";
import { draftRecord } from "../ledger/draft.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { isSameCluster, type LedgerRecord } from "../ledger/record.ts";
import { dependentsOf, instanceOf } from "../relatives.ts";
import { Refused } from "../run-steps.ts";
import { formerInstanceOf, recordedUnder } from "../stranded.ts";
import { rankOf } from "./order.ts";

/** One object of a preview, with all that is known before anything is written. */
export interface Candidate {
  resource: Resource;
  diagnosis: Diagnosis;
  record: LedgerRecord;
  /** What must have been let go before this one may be. */
  parent?: Candidate;
  /** The operator knows no safe way. */
  refusal?: Refused;
}

export interface PlanOptions {
  survey: Survey;
  reason?: string;
  /** Only the objects of this broker. */
  broker?: string;
  patience?: number;
}

/** Reads only. The candidates come in the order in which they must be let go. */
export async function planAbandon(
  session: Session,
  ledger: Ledger,
  resources: Resource[],
  options: PlanOptions,
): Promise<Candidate[]> {
  const { survey, reason, broker, patience } = options;
  let records: Promise<LedgerRecord[]> | undefined;
  const earlierRecords = (): Promise<LedgerRecord[]> => (records ??= ledger.read());

  const byOperator = [...groupBy(resources, ({ operator }) => operator)];
  const index = createHolderIndex(
    session,
    ledger,
    byOperator.map(([operator]) => operator),
    survey,
  );
  await Promise.all(byOperator.map(([operator, own]) => operator.prefetch?.(own, survey, session)));

  const unique = new Map(resources.map((resource) => [uidOf(resource.object), resource]));
  const drafted = await inParallel([...unique.values()], async (resource): Promise<Candidate> => {
    const [diagnosis, record] = await Promise.all([
      diagnose(resource, survey, patience),
      draftRecord(session, resource, { action: "abandoned", reason }, survey),
    ]);
    if (resource.kind.role !== "binding") return { resource, diagnosis, record };
    const former = await formerInstanceOf(index, resource);
    if (former) return { resource, diagnosis, record: recordedUnder(former, record) };
    const lostItsInstance = (await instanceOf(resource, survey)) === undefined;
    return {
      resource,
      diagnosis,
      record: lostItsInstance ? completed(record, resource, await earlierRecords()) : record,
    };
  });

  const candidates = drafted
    .filter(({ record }) => broker === undefined || record.broker?.name === broker)
    .sort((one, other) => rankOf(one.resource) - rankOf(other.resource));
  const byUid = new Map(candidates.map((candidate) => [candidate.record.uid, candidate]));
  await inParallel(candidates, (candidate) => relate(candidate, byUid, survey));
  await inParallel(candidates, (candidate) => consultOperator(candidate, survey));
  return candidates;
}

/** A binding's IDs are of no use without its instance's, which by now only the ledger may know. */
function completed(record: LedgerRecord, binding: Resource, earlier: LedgerRecord[]): LedgerRecord {
  const address = binding.operator.facts(binding).instance;
  const instance = earlier.findLast(
    ({ object, operator, cluster, closed }) =>
      closed === undefined &&
      operator === record.operator &&
      isSameCluster(cluster, record.cluster) &&
      object.kind === address?.kind.kind &&
      object.name === address.name &&
      object.namespace === address.namespace,
  );
  if (instance === undefined) return record;
  const { broker, className, planName, unverified } = instance;
  return { ...record, broker, className, planName, unverified, ids: { ...instance.ids, ...record.ids } };
}

async function relate(candidate: Candidate, batch: Map<string, Candidate>, survey: Survey): Promise<void> {
  const { resource } = candidate;
  for (const dependent of visible(await dependentsOf(resource, survey)) ?? []) {
    const child = batch.get(uidOf(dependent.object));
    if (child && rankOf(child.resource) > rankOf(resource)) child.parent = candidate;
  }
}

async function consultOperator(candidate: Candidate, survey: Survey): Promise<void> {
  const { resource, parent } = candidate;
  const step = await resource.operator.abandon(resource, survey);
  // With its parent let go first, the operator may well see it differently.
  if (step.action === "refuse" && parent === undefined)
    candidate.refusal = new Refused(step.reason, { advice: step.advice });
}
