import { groupBy } from "../../base/group-by.ts";
import { declaredType } from "../../catalog/service-types.ts";
import type { Query } from "../../k8s/cluster.ts";
import { isRefusal, NotInstalled } from "../../k8s/errors.ts";
import { type Address, addressOf, type Kind, type KubeObject } from "../../k8s/objects.ts";
import type { Offering, OfferingExtent, OfferingRef } from "../operator.ts";
import type { Session } from "../session.ts";
import { readClass, readPlan } from "./catalog/entries.ts";
import { withoutBulk } from "./catalog/read.ts";
import { clusterScope, namespaceScope, type Scope } from "./kinds.ts";
import { specLabel } from "./labels.ts";

/** A class or plan that a listing refers to. `id` is only a hint for finding it. */
interface Wanted {
  address: Address;
  id: string;
}

const mostSingleReads = 4;
/** Keeps a selector well inside what proxies accept of a URL. */
const mostSelected = 100;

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
  };
}

export async function lookUpOfferings(
  refs: OfferingRef[],
  session: Session,
  extent: OfferingExtent,
): Promise<(ref: OfferingRef) => Offering> {
  const wanted = new Map<string, Wanted>();
  for (const ref of refs) {
    wanted.set(keyOf(ref.class), { address: ref.class, id: ref.class.name });
    if (ref.plan) wanted.set(keyOf(ref.plan), { address: ref.plan, id: ref.planId ?? ref.plan.name });
  }
  const found = new Map<string, KubeObject>();
  await Promise.all(
    [...groupBy(wanted.values(), ({ address }) => address.kind)].map(async ([kind, entries]) => {
      for (const object of await fetchEntries(session, kind, entries, extent))
        found.set(keyOf(addressOf(kind, object)), object);
    }),
  );

  const offerings = new Map<string, Offering>();
  return (ref) => {
    const key = keyOf(ref.plan ?? ref.class);
    const scope = ref.class.kind.namespaced ? namespaceScope : clusterScope;
    const offering =
      offerings.get(key) ?? readOffering(scope, found.get(keyOf(ref.class)), ref.plan && found.get(key));
    offerings.set(key, offering);
    return offering;
  };
}

function keyOf({ kind, namespace, name }: Address): string {
  return `${kind.plural}/${namespace ?? ""}/${name}`;
}

/** Plans carry their schemas, so the whole list is fetched only when nothing narrower will do. */
async function fetchEntries(
  { cluster, reporter }: Session,
  kind: Kind,
  wanted: Wanted[],
  extent: OfferingExtent,
): Promise<KubeObject[]> {
  const namespaces = new Set(wanted.map(({ address }) => address.namespace));
  const namespace = namespaces.size === 1 ? [...namespaces][0] : undefined;
  const list = async (labelSelector?: string): Promise<KubeObject[]> => {
    const query: Query = { namespace, labelSelector, cached: true };
    // A table's rows do not say which namespace they are of.
    const byTable = extent === "names" && namespaces.size === 1;
    const names = byTable ? await cluster.column(kind, query, "External-Name") : undefined;
    if (names === undefined) return cluster.collect(kind, query, withoutBulk);
    return [...names].map(([name, externalName]) => ({
      metadata: { name, namespace },
      spec: { externalName },
    }));
  };
  const getEach = async (few: Wanted[]): Promise<KubeObject[]> =>
    (await Promise.all(few.map(({ address }) => cluster.get(address)))).filter(
      (object) => object !== undefined,
    );

  try {
    if (wanted.length <= mostSingleReads) return await getEach(wanted);
    if (wanted.length > mostSelected) return await list();
    const selected = await list(await specLabel("externalID", ...wanted.map(({ id }) => id)));
    const keys = new Set(selected.map((object) => keyOf(addressOf(kind, object))));
    const missed = wanted.filter(({ address }) => !keys.has(keyOf(address)));
    return missed.length > mostSingleReads ? await list() : [...selected, ...(await getEach(missed))];
  } catch (error) {
    if (!isRefusal(error, "forbidden") && !(error instanceof NotInstalled)) throw error;
    reporter.warn(
      "you may not read the catalog, so classes and plans are named as each instance recorded them",
    );
    return [];
  }
}
