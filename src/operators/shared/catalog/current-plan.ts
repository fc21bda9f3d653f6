// The plan that an instance is on, as today's catalog has it.

import { second } from "../../../base/duration.ts";
import { groupBy } from "../../../base/group-by.ts";
import { attempt, inParallel } from "../../../base/in-parallel.ts";
import { memoize } from "../../../base/memoize.ts";
import { preferring } from "../../../base/preferring.ts";
import {
  type Catalog,
  type Entry,
  isActive,
  keyOf,
  type PlanEntry,
  scopeOf,
} from "../../../catalog/entries.ts";
import type { PlanQuery } from "../../../catalog/selection.ts";
import { declaredType } from "../../../catalog/service-types.ts";
import { namespaceOf } from "../../../k8s/objects.ts";
import type { CatalogSource } from "../../interface/catalog.ts";
import type { Describing, Offering, OfferingRef } from "../../interface/describe.ts";
import type { ServiceKind, Subject } from "../../interface/kinds.ts";
import type { PlanNaming } from "../../interface/plan-naming.ts";
import type { CachedReader, Forbidden, ReadSession } from "../../interface/reader.ts";

/** An operator's catalog, with the way in which its instances refer to it. */
export interface Plans extends PlanNaming {
  operator: string;
  source: CatalogSource;
  /** Unlike `queryIn`, it names the former plan while a change of plan has not succeeded. */
  queryInForce(instance: Subject): PlanQuery;
  instanceKinds(session: ReadSession): Promise<ServiceKind[]>;
}

/** How long a platform may take over a request, for a command that can do without its answer. */
export const platformTimeouts = { toShow: 3 * second, toCheck: 10 * second };

function isCalled(entry: Entry, name: string | undefined): boolean {
  return (
    name !== undefined &&
    (entry.name === name || [entry.formerNames, entry.otherNames].some((names) => names?.includes(name)))
  );
}

/** `query` is what an instance says, so an alias does not count. Undefined unless exactly one plan fits. */
function planMeantBy(query: PlanQuery, { plans }: Pick<Catalog, "plans">): PlanEntry | undefined {
  const { broker, scope, planId } = query;
  const found = plans.filter(
    (plan) =>
      (planId
        ? plan.externalId === planId
        : isCalled(plan, query.plan) && isCalled(plan.class, query.class)) &&
      (broker === undefined ? !plan.isOnRequest : plan.broker === broker) &&
      (scope === undefined || scope === scopeOf(plan)),
  );
  const [only, ...others] = preferring(found, (plan) => plan.name === query.plan, isActive);
  return others.length === 0 ? only : undefined;
}

/** The catalog as one namespace sees it, with the plans that these instances may be on. */
function readCatalogFor(
  { source }: Plans,
  session: ReadSession,
  namespace: string | undefined,
  queries: PlanQuery[],
  timeout: number,
): Promise<Catalog> {
  const classNames = [...new Set(queries.map((query) => query.class))];
  return source.read(session, {
    namespace,
    timeout,
    brokers: [...new Set(queries.flatMap(({ broker }) => broker ?? []))],
    onlyNamedBrokers: queries.every(({ broker }) => broker !== undefined),
    plansOf: (classes) =>
      classNames.includes(undefined)
        ? undefined
        : classes.filter((entry) => classNames.some((name) => isCalled(entry, name))),
  });
}

export async function readCurrent(
  plans: Plans,
  instance: Subject,
  session: ReadSession,
): Promise<{ query: PlanQuery; catalog: Catalog; plan: PlanEntry | undefined }> {
  const query = plans.queryIn(instance);
  const catalog = await readCatalogFor(
    plans,
    session,
    namespaceOf(instance.object),
    [query],
    platformTimeouts.toCheck,
  );
  return { query, catalog, plan: planMeantBy(query, catalog) };
}

/** For work that only has a reader, and goes on without the plan whatever the cause. */
export function planOf(
  plans: Plans,
  instance: Subject,
  reader: CachedReader,
): Promise<PlanEntry | undefined> {
  const [namespace, query] = [namespaceOf(instance.object), plans.queryInForce(instance)];
  return reader.remote(`plan ${JSON.stringify([instance.kind.group, namespace, query])}`, async (cluster) => {
    const session = { cluster, reporter: { notice() {}, warn() {} }, cachedReader: () => reader };
    const outcome = await attempt(() =>
      readCatalogFor(plans, session, namespace, [query], platformTimeouts.toShow),
    );
    return "value" in outcome ? planMeantBy(query, outcome.value) : undefined;
  });
}

/** For more than these, one reading of every namespace's catalog takes fewer requests. */
const mostNamespaces = 3;

/** Without the plans of a cluster's broker that the namespace's own takes the place of. */
function usableFrom(
  namespace: string | undefined,
  plans: PlanEntry[],
  { brokers = [] }: Catalog,
  { provider }: CatalogSource,
): PlanEntry[] {
  const usable = provider?.usable?.(
    brokers.filter((broker) => (broker.namespace ?? namespace) === namespace),
  );
  return plans.filter(
    (plan) =>
      usable?.some((broker) => broker.name === plan.broker && broker.namespace === plan.namespace) ?? true,
  );
}

/** Names alone cost no request, unless an instance gives its plan by ID. */
export function offeringsFrom(plans: Plans): NonNullable<Describing["offerings"]> {
  return async (refs, session, extent) => {
    const wanted = refs.filter(({ query }) => extent === "whole" || query?.class === undefined);
    const byNamespace = groupBy(wanted, (ref) => ref.class.namespace);
    const read = async (namespace: string | undefined, some: OfferingRef[]): Promise<Catalog> => {
      const queries = some.map(({ query = {} }) => query);
      const catalog = await readCatalogFor(plans, session, namespace, queries, platformTimeouts.toShow);
      for (const { error } of catalog.brokers ?? []) if (error) session.reporter.warn(error.message);
      return catalog;
    };
    const whole = byNamespace.size > mostNamespaces ? await read(undefined, wanted) : undefined;
    const plansByNamespace = groupBy(whole?.plans ?? [], ({ namespace }) => namespace);
    const catalogs = new Map(
      await inParallel([...byNamespace], async ([namespace, some]) => {
        if (whole === undefined) return [namespace, (await read(namespace, some)).plans] as const;
        const near = [...new Set([undefined, namespace])].flatMap((each) => plansByNamespace.get(each) ?? []);
        return [namespace, usableFrom(namespace, near, whole, plans.source)] as const;
      }),
    );
    const offeringOf = memoize((key: string): Offering => {
      const { namespace, query } = JSON.parse(key) as { namespace?: string; query: PlanQuery };
      const plan = planMeantBy(query, { plans: catalogs.get(namespace) ?? [] });
      if (plan === undefined) return { costs: [] };
      const { name: planName, broker: brokerName, costs, free } = plan;
      return {
        className: plan.class.name,
        planName,
        brokerName,
        serviceType: declaredType(plan),
        costs,
        free,
      };
    });
    return ({ class: { namespace }, query = {} }) => offeringOf(JSON.stringify({ namespace, query }));
  };
}

export async function instancesOn(
  plans: Plans,
  session: ReadSession,
  plan: PlanEntry,
  namespace: string | undefined,
): Promise<Subject[] | Forbidden> {
  const reader = session.cachedReader();
  const candidates: Subject[] = [];
  for (const kind of plans.kindOf ? [plans.kindOf(plan)] : await plans.instanceKinds(session)) {
    const objects = await reader.all(kind, plan.namespace ?? namespace);
    if (objects === "forbidden") return objects;
    for (const object of objects)
      if (planMeantBy(plans.queryInForce({ kind, object }), { plans: [plan] }))
        candidates.push({ kind, object });
  }
  // The same names may mean another broker's plan in another namespace.
  const current = await inParallel(candidates, (instance) => planOf(plans, instance, reader));
  return candidates.filter((_, index) => keyOf(current[index] ?? plan) === keyOf(plan));
}
