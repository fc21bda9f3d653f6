import { distinctBy, groupBy } from "../../base/group-by.ts";
import { type JsonObject, objectAt } from "../../base/values.ts";
import { compareText, count, listOf } from "../../base/words.ts";
import type { Priced } from "../../catalog/costs.ts";
import { type Estimate, estimateEach } from "../../catalog/estimate.ts";
import {
  type ConsumerLookup,
  describeUnlisted,
  findConsumers,
  listConsumers,
  type Workload,
} from "../../engine/consumers.ts";
import { discoverAll } from "../../engine/discover-kinds.ts";
import { requireInstalled } from "../../engine/locate.ts";
import { brokerNameOf, classNameOf, planNameOf } from "../../engine/summaries.ts";
import type { ObjectRef } from "../../k8s/objects.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { readLedger, recordsFrom } from "../find-orphan.ts";
import { type LiveInstance, listBindings, listInstances } from "./live.ts";
import { type OrphanedInstance, recordedServices } from "./recorded.ts";

export interface UsageRequest {
  /** Undefined means all. */
  namespace: string | undefined;
  /** Only the services that are known to be unused. */
  unused: boolean;
}

export interface UsageRow extends Priced {
  namespace: string | undefined;
  /** `instance`, `queue`, or `orphan`. */
  noun: string;
  name: string;
  operator: string;
  isOrphan: boolean;
  status: string;
  className: string;
  planName: string;
  brokerName: string;
  labels: JsonObject;
  /** When it was created, or for an orphan let go. */
  since: number | undefined;
  bindings: number;
  workloads: Workload[];
  /** Undefined when no workload was found, and that proves nothing. */
  isUnused: boolean | undefined;
  estimate: Estimate;
}

/** A row before its bindings and consumers are joined to it. */
interface Service {
  row: Omit<UsageRow, "bindings" | "workloads" | "isUnused" | "estimate">;
  key: string;
  operator: Operator | undefined;
  /** The names by which bindings refer to it. */
  names: string[];
  secrets: ObjectRef[];
}

/** One row for each service, live or orphaned. Each kind is listed once, all of them side by side. */
export async function usage(
  context: UseCaseContext,
  { namespace, unused }: UsageRequest,
): Promise<UsageRow[]> {
  const { reporter } = context;
  const operators = await requireInstalled(context, await discoverAll(context, context.operators));
  const index = readLedger(context);
  const [instances, { bindings, partlySeen }, consumersHere, records] = await Promise.all([
    listInstances(context, operators, namespace),
    listBindings(context, operators, namespace),
    listConsumers(context, { namespace, displayOnly: true }),
    recordsFrom(context, index, namespace),
  ]);
  const live = liveServices(instances.filter(({ isPart, hasService }) => hasService && !isPart));
  const liveUids = new Set([...instances, ...bindings].map(({ uid }) => uid));
  const lost = records.filter(
    ({ uid, closed, object }) =>
      !closed && !liveUids.has(uid) && (namespace ?? object.namespace) === object.namespace,
  );
  const liveKeys = new Set(instances.filter(({ hasService }) => hasService).map(({ service }) => service));
  const recorded = await recordedServices(index, lost, liveKeys);
  const liveNames = new Set(live.flatMap(({ names }) => names));
  const services = [...live, ...recorded.orphans.map((orphan) => orphanedService(orphan, liveNames))];

  const isElsewhere = (secret: Omit<ObjectRef, "kind">): boolean =>
    namespace !== undefined && secret.namespace !== namespace;
  const secrets = [
    ...bindings.flatMap(({ secret }) => secret ?? []),
    ...live.flatMap((each) => each.secrets),
  ];
  const consumersElsewhere = await findConsumers(context, secrets.filter(isElsewhere));
  const consumersOf: ConsumerLookup = (secret) =>
    (isElsewhere(secret) ? consumersElsewhere : consumersHere)(secret);

  const byInstance = groupBy(bindings, ({ instance }) => instance && keyOfName(instance));
  const estimates = estimateEach(services.map(({ row }) => row));
  const gaps = new Set<string>();
  const rows = services.map(({ row, key, operator, names, secrets }, position): UsageRow => {
    const own = names.flatMap((name) => byInstance.get(name) ?? []);
    const all = [
      ...secrets,
      ...own.flatMap(({ secret }) => secret ?? []),
      ...(recorded.secrets.get(key) ?? []),
    ];
    const found = all.map(consumersOf);
    const workloads = distinctBy(
      found.flatMap((each) => each.workloads),
      ({ uid }) => uid,
    );
    const unseen = found.flatMap((each) => describeUnlisted(each) ?? []);
    if (operator && partlySeen.has(operator))
      unseen.push(`you may not list every binding of ${operator.title}`);
    for (const gap of unseen) gaps.add(gap);
    const isKnown = unseen.length === 0 && (all.length > 0 || needsBindingToUse(operator));
    const isUnused = workloads.length > 0 ? false : isKnown || undefined;
    return { ...row, bindings: own.length, workloads, isUnused, estimate: estimates[position] as Estimate };
  });

  if (gaps.size > 0) reporter.warn(`not every consumer is shown: ${listOf([...gaps])}`);
  const unmade = instances.filter(({ isPart, hasService }) => !hasService && !isPart).length;
  if (unmade > 0) reporter.notice(`Left out, as having no service: ${count(unmade, "instance")}.`);
  const unknown = unused ? rows.filter(({ isUnused }) => isUnused === undefined).length : 0;
  if (unknown > 0) reporter.notice(`Left out, as not known to be unused: ${count(unknown, "service")}.`);
  return rows
    .filter(({ isUnused }) => isUnused || !unused)
    .sort((a, b) => compareText(a.namespace ?? "", b.namespace ?? "") || compareText(a.name, b.name));
}

/** A bucket or a queue can be used with credentials that have nothing to do with its object. */
function needsBindingToUse(operator: Operator | undefined): boolean {
  return operator !== undefined && !isUnsupported(operator.binding) && !operator.binding.outlivesInstance;
}

function keyOfName({ kind, namespace, name }: ObjectRef): string {
  return `${kind.group}/${kind.kind}/${namespace}/${name}`;
}

/** Of several objects that declare one service, the oldest has it. */
function liveServices(instances: LiveInstance[]): Service[] {
  return [...groupBy(instances, ({ service }) => service)].map(([key, holders]) => {
    const first = holders.reduce((one, other) =>
      (other.createdAt ?? 0) < (one.createdAt ?? 0) ? other : one,
    );
    const { namespace, kind, name, operator, labels, offering } = first;
    return {
      key,
      operator,
      names: holders.map(keyOfName),
      secrets: holders.flatMap(({ secrets }) => secrets),
      row: {
        namespace,
        noun: kind.noun,
        name,
        operator: operator.id,
        isOrphan: false,
        status: first.deletionRequestedAt === undefined ? first.status.reason : "Terminating",
        className: classNameOf(first),
        planName: planNameOf(first),
        brokerName: brokerNameOf(first),
        labels,
        since: first.createdAt,
        costs: offering?.costs ?? [],
        free: offering?.free,
      },
    };
  });
}

/** Bindings that were left behind still name it, unless another instance has taken the name. */
function orphanedService(
  { record, source, name, service }: OrphanedInstance,
  liveNames: Set<string>,
): Service {
  const former = source && keyOfName({ ...record.object, kind: source.kind });
  return {
    key: service,
    operator: source?.operator,
    names: former === undefined || liveNames.has(former) ? [] : [former],
    secrets: [],
    row: {
      namespace: record.object.namespace,
      noun: "orphan",
      name,
      operator: record.operator,
      isOrphan: true,
      status: record.unverified ? `${record.action} (unverified)` : record.action,
      className: record.className ?? "",
      planName: record.planName ?? "",
      brokerName: record.broker?.name ?? "",
      labels: objectAt(record.manifest, "metadata.labels") ?? {},
      since: Date.parse(record.at) || undefined,
      costs: record.costs,
      free: record.free,
    },
  };
}
