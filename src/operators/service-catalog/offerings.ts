import { groupBy } from "../../base/group-by.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { declaredType } from "../../catalog/service-types.ts";
import type { Query } from "../../k8s/cluster.ts";
import { isStatusError, NotInstalled } from "../../k8s/errors.ts";
import { type Kind, type KubeObject, type ObjectRef, refOf } from "../../k8s/objects.ts";
import type { Offering, OfferingExtent, OfferingRef } from "../interface/describe.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, type ReadSession, visible } from "../interface/reader.ts";
import { externalNameOf, readClass, readPlan } from "./catalog/entries.ts";
import { withoutBulk } from "./catalog/read.ts";
import { clusterScope, type Scope, scopeOfKind } from "./kinds.ts";
import { specLabel } from "./labels.ts";
import { findPlanInForce, offeringRefOf, type PlanInForce } from "./references.ts";

/** A class or plan that a listing refers to. `id` is only a hint for finding it. */
interface Wanted {
  ref: ObjectRef;
  id: string;
}

/** External names by Kubernetes name. Undefined when the server's tables do not show them. */
type Names = Map<string, string> | undefined;

const nameColumn = "External-Name";
const mostSingleReads = 4;
/** Keeps a selector well inside what proxies accept of a URL. */
const mostSelected = 100;
const mostSelectors = 4;

export function readOffering(
  scope: Scope,
  classObject: KubeObject | undefined,
  planObject: KubeObject | undefined,
): Offering {
  const owner = readClass(scope, classObject ?? {});
  const plan = planObject && readPlan(scope, planObject, owner);
  return {
    className: classObject && owner.name,
    planName: plan?.name,
    brokerName: (plan?.broker ?? owner.broker) || undefined,
    serviceType: declaredType(plan ?? owner),
    costs: plan?.costs ?? [],
    free: plan?.free,
  };
}

/** Reading thousands of entries whole would take longer than drawing their table. */
const readNames: typeof readOffering = (_scope, classObject, planObject) => ({
  className: classObject && externalNameOf(classObject),
  planName: planObject && externalNameOf(planObject),
  costs: [],
});

export async function lookUpOfferings(
  refs: OfferingRef[],
  session: ReadSession,
  extent: OfferingExtent,
): Promise<(ref: OfferingRef) => Offering> {
  const wanted = [...refs.map((ref) => ({ ref: ref.class, id: ref.class.name })), ...plansIn(refs)];
  const entries = await fetchEntries(session, wanted, extent, () =>
    session.reporter.warn(
      "you may not read the catalog, so classes and plans are named as each instance recorded them",
    ),
  );
  const found = new Map(entries.map(({ kind, object }) => [keyOf(refOf(kind, object)), object]));

  const reader = session.cachedReader();
  for (const { kind, object } of extent === "whole" ? entries : []) reader.remember(kind, object);
  const unsettled = new Map(
    await inParallel(
      refs.filter((ref) => ref.unsettled),
      async (ref): Promise<[OfferingRef, PlanInForce]> => [ref, await findPlanInForce(ref, reader)],
    ),
  );

  const read = extent === "names" ? readNames : readOffering;
  const offerings = new Map<string, Offering>();
  return (ref) => {
    const key = keyOf(ref.plan ?? ref.class);
    const scope = scopeOfKind(ref.class.kind);
    const plans = unsettled.get(ref);
    if (plans) {
      const inForce = readOffering(scope, found.get(keyOf(ref.class)), visible(plans.inForce));
      return { ...inForce, requestedPlanName: plans.requested };
    }
    const offering =
      offerings.get(key) ?? read(scope, found.get(keyOf(ref.class)), ref.plan && found.get(key));
    offerings.set(key, offering);
    return offering;
  };
}

/** A class decides steps, and is read consistently. A plan only gives a record its name and cost, so the cache will do. */
export async function prefetchOfferings(
  resources: Subject[],
  reader: CachedReader,
  session: ReadSession,
): Promise<void> {
  const refs = resources.flatMap(({ object }) => offeringRefOf(object) ?? []);
  if (refs.length <= mostSingleReads) return;
  const classes = new Map(refs.map((ref) => [keyOf(ref.class), ref.class]));
  const [plans] = await Promise.all([
    fetchEntries(session, plansIn(refs), "whole"),
    inParallel([...classes.values()], reader.find),
  ]);
  for (const { kind, object } of plans) reader.remember(kind, object);
}

const prefetched = new WeakMap<ReadSession["cluster"], Map<Kind, Promise<Names>>>();

export function prefetchNames({ cluster }: ReadSession): void {
  if (prefetched.has(cluster)) return;
  const kinds = [clusterScope.class, clusterScope.plan];
  const tables = new Map(kinds.map((kind) => [kind, cluster.column(kind, { cached: true }, nameColumn)]));
  // A failure is reported if the table is asked for.
  for (const table of tables.values()) table.catch(() => {});
  prefetched.set(cluster, tables);
}

function plansIn(refs: OfferingRef[]): Wanted[] {
  return refs.flatMap(({ plan, planId }) => (plan ? [{ ref: plan, id: planId ?? plan.name }] : []));
}

function keyOf({ kind, namespace, name }: ObjectRef): string {
  return `${kind.plural}/${namespace ?? ""}/${name}`;
}

/** Those that exist and may be read. */
async function fetchEntries(
  { cluster }: ReadSession,
  wanted: Wanted[],
  extent: OfferingExtent,
  onForbidden?: () => void,
): Promise<{ kind: Kind; object: KubeObject }[]> {
  const distinct = new Map(wanted.map((each) => [keyOf(each.ref), each])).values();
  const lists = await Promise.all(
    [...groupBy(distinct, ({ ref }) => ref.kind)].map(async ([kind, ofKind]) => {
      try {
        return (await fetchKind(cluster, kind, ofKind, extent)).map((object) => ({ kind, object }));
      } catch (error) {
        if (!isStatusError(error, "forbidden") && !(error instanceof NotInstalled)) throw error;
        onForbidden?.();
        return [];
      }
    }),
  );
  return lists.flat();
}

/** Plans carry their schemas, so the whole list is fetched only when nothing narrower will do. */
async function fetchKind(
  cluster: ReadSession["cluster"],
  kind: Kind,
  wanted: Wanted[],
  extent: OfferingExtent,
): Promise<KubeObject[]> {
  const namespaces = new Set(wanted.map(({ ref }) => ref.namespace));
  const namespace = namespaces.size === 1 ? [...namespaces][0] : undefined;
  // A table's rows do not say which namespace they are of.
  const byTable = extent === "names" && namespaces.size === 1;
  const asObjects = (names: Map<string, string>): KubeObject[] =>
    [...names].map(([name, externalName]) => ({ metadata: { name, namespace }, spec: { externalName } }));
  const known = byTable ? await prefetched.get(cluster)?.get(kind) : undefined;
  if (known) return asObjects(known);

  const list = async (labelSelector?: string): Promise<KubeObject[]> => {
    const query: Query = { namespace, labelSelector, cached: true };
    const names = byTable ? await cluster.column(kind, query, nameColumn) : undefined;
    return names ? asObjects(names) : cluster.collect(kind, query, withoutBulk);
  };
  const select = async (some: Wanted[]): Promise<KubeObject[]> =>
    list(await specLabel("externalID", ...some.map(({ id }) => id)));
  const getEach = async (few: Wanted[]): Promise<KubeObject[]> =>
    (await Promise.all(few.map(({ ref }) => cluster.get(ref)))).filter((object) => object !== undefined);

  if (wanted.length <= mostSingleReads) return getEach(wanted);
  if (wanted.length > mostSelectors * mostSelected) return list();
  const batches = Array.from({ length: Math.ceil(wanted.length / mostSelected) }, (_, index) =>
    wanted.slice(index * mostSelected, (index + 1) * mostSelected),
  );
  const selected = (await Promise.all(batches.map(select))).flat();
  const keys = new Set(selected.map((object) => keyOf(refOf(kind, object))));
  const missed = wanted.filter(({ ref }) => !keys.has(keyOf(ref)));
  return missed.length > mostSingleReads ? list() : [...selected, ...(await getEach(missed))];
}
