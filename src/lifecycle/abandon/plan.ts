import { groupBy } from "../../base/group-by.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { isTerminating, uidOf } from "../../k8s/objects.ts";
import { labelFor, labelsFor } from "../../operators/naming.ts";
import type { Resource, Role } from "../../operators/operator.ts";
import { holdsOwnFinalizer } from "../../operators/operator.ts";
import type { Session } from "../../operators/session.ts";
import { type Survey, visible } from "../../operators/survey.ts";
import { type Diagnosis, diagnose } from "../diagnose.ts";
import { draftRecord } from "../ledger/draft.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { isSameCluster, type LedgerRecord } from "../ledger/record.ts";
import { dependentsOf, instanceOf } from "../relatives.ts";
import { Refused } from "../run-steps.ts";

/** One object of a preview, with all that is known before anything is written. */
export interface Candidate {
  resource: Resource;
  diagnosis: Diagnosis;
  record: LedgerRecord;
  /** What must have been let go before this one may be. */
  parent?: Candidate;
  cautions: string[];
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

/** Once its last dependent goes, a terminating object is really deleted. So parents are let go first. */
const order: Role[] = ["environment", "instance", "accessory", "binding", "broker"];

/** Candidates of one rank are independent of each other. */
export function rankOf({ operator, kind }: Resource): number {
  return order.indexOf(kind.role) * 1000 + operator.kinds.indexOf(kind);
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
  await Promise.all(byOperator.map(([operator, own]) => operator.prefetch?.(own, survey, session)));

  const unique = new Map(resources.map((resource) => [uidOf(resource.object), resource]));
  const drafted = await inParallel([...unique.values()], async (resource): Promise<Candidate> => {
    const [diagnosis, record] = await Promise.all([
      diagnose(resource, survey, patience),
      draftRecord(session, resource, { action: "abandoned", reason }, survey),
    ]);
    const lostItsInstance =
      resource.kind.role === "binding" && (await instanceOf(resource, survey)) === undefined;
    return {
      resource,
      diagnosis,
      record: lostItsInstance ? completed(record, resource, await earlierRecords()) : record,
      cautions: [],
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
  const { broker, className, planName } = instance;
  return { ...record, broker, className, planName, ids: { ...instance.ids, ...record.ids } };
}

async function relate(candidate: Candidate, batch: Map<string, Candidate>, survey: Survey): Promise<void> {
  const { resource, cautions } = candidate;
  const isLeft = ({ object }: Resource): boolean => !batch.has(uidOf(object));
  if (resource.kind.role === "binding") {
    cautions.push(...(await deprovisionsThatFollow(resource, isLeft, survey)));
    return;
  }

  const dependents = await dependentsOf(resource, survey);
  if (dependents === "hidden") {
    cautions.push(`You may not list what depends on ${labelFor(resource)}; whatever does is left behind.`);
    return;
  }
  for (const dependent of dependents) {
    const child = batch.get(uidOf(dependent.object));
    if (child && rankOf(child.resource) > rankOf(resource)) child.parent = candidate;
  }
  const left = dependents.filter(isLeft);
  if (left.length === 0) return;
  const remedy = left.every(({ kind }) => kind.role === "binding")
    ? " Add --cascade to abandon them too."
    : "";
  cautions.push(`Abandoning ${labelFor(resource)} leaves ${labelsFor(left)} behind.${remedy}`);
}

async function deprovisionsThatFollow(
  binding: Resource,
  isLeft: (resource: Resource) => boolean,
  survey: Survey,
): Promise<string[]> {
  const outcome = "once its last binding is gone, the broker WILL DELETE it and its data.";
  const address = binding.operator.facts(binding).instance;
  if (address && (await survey.find(address)) === "hidden")
    return [`You may not read instance/${address.name}. If it is scheduled for deletion, then ${outcome}`];
  const instance = await instanceOf(binding, survey);
  if (!instance || !isLeft(instance) || !isTerminating(instance.object) || !holdsOwnFinalizer(instance))
    return [];
  const staysBound = visible(await dependentsOf(instance, survey))?.some(
    (other) => isLeft(other) && !isTerminating(other.object),
  );
  return staysBound ? [] : [`${labelFor(instance)} is scheduled for deletion: ${outcome}`];
}

async function consultOperator(candidate: Candidate, survey: Survey): Promise<void> {
  const { resource, parent } = candidate;
  const step = await resource.operator.abandon(resource, survey);
  // With its parent let go first, the operator may well see it differently.
  if (step.action === "refuse" && parent === undefined)
    candidate.refusal = new Refused(step.reason, { advice: step.advice });
  candidate.cautions.push(...((await resource.operator.cautions?.(resource, survey)) ?? []));
}
