// Settings that have no object to live on: a team's, and all those of a catalog that is no objects. They go by name.

import { groupBy } from "../base/group-by.ts";
import {
  type Catalog,
  type ClassDefaults,
  type ClassEntry,
  type Entry,
  isActive,
  keyOf,
  type PlanDefaults,
  type StoredDefaults,
  withGivenCost,
} from "./entries.ts";

export const catalogNamespace = "svcat-catalog";
export const defaultsConfigMap = "svcat-defaults";

export function describeConfigMap(namespace: string | undefined): string {
  return `the ConfigMap ${defaultsConfigMap} in namespace ${namespace ?? catalogNamespace}`;
}

/** Whether the ConfigMap of this namespace (undefined: the cluster's) can hold settings for the entry. */
export function isStoredIn(namespace: string | undefined, entry: Entry): boolean {
  if (namespace === undefined) return entry.isVirtual === true;
  return entry.namespace === undefined || (entry.isVirtual === true && entry.namespace === namespace);
}

/** Finds an entry's item by its ID or name, or else by an earlier name or an alias that no sibling has taken. */
export function itemFinder<T extends { name: string }>(
  items: T[],
  siblings: Entry[],
): (entry: Entry) => T | undefined {
  const byName = new Map(items.map((item) => [item.name, item]));
  const taken = new Set(siblings.filter(isActive).map(({ name }) => name));
  return (entry) =>
    [entry.externalId, entry.name, ...(entry.formerNames ?? []), ...(entry.settings.aliases ?? [])]
      .filter((name) => !taken.has(name) || (name === entry.name && isActive(entry)))
      .map((name) => byName.get(name))
      .find(Boolean);
}

/** Finds a class's item among those that name this broker, or with undefined those that name none. */
export function classFinder(
  items: ClassDefaults[],
  classes: ClassEntry[],
): (entry: ClassEntry, broker: string | undefined) => ClassDefaults | undefined {
  const finders = new Map(
    [...groupBy(items, ({ broker }) => broker)].map(([broker, some]) => [broker, itemFinder(some, classes)]),
  );
  return (entry, broker) => finders.get(broker)?.(entry);
}

/** How much of the catalog was read, which tells whether a default that fits nothing is out of date. */
export interface Extent {
  /** Undefined for all. A team's settings then reach only its own brokers. */
  namespace: string | undefined;
  hasEveryClass: boolean;
}

/** The catalog with these settings on its entries. The cluster's must come first. */
export function withStoredDefaults(catalog: Catalog, all: StoredDefaults[], extent: Extent): Catalog {
  const applied = all
    .filter(({ classes }) => classes.length > 0)
    .reduce((partial, stored) => apply(partial, stored, extent), catalog);
  return { ...applied, stored: all, bare: catalog };
}

function apply(catalog: Catalog, stored: StoredDefaults, extent: Extent): Catalog {
  const { namespace } = stored;
  const isReached = (entry: Entry): boolean =>
    isStoredIn(namespace, entry) &&
    (namespace === undefined || extent.namespace !== undefined || entry.namespace === namespace);
  const reached = catalog.classes.filter(isReached);
  const findClass = classFinder(stored.classes, reached);
  const plansByClass = groupBy(catalog.plans, (plan) => keyOf(plan.class));
  const replaced = new Map<Entry, Entry>();
  const met = new Set<ClassDefaults | PlanDefaults>();
  const unread = new Set<ClassDefaults>();

  for (const entry of reached) {
    // What is stored for one broker overrides what is stored for all.
    const items = [undefined, entry.broker].flatMap((broker) => findClass(entry, broker) ?? []);
    if (items.length === 0) continue;
    const owner = withItems(entry, items, namespace);
    replaced.set(entry, owner);
    const plans = plansByClass.get(keyOf(entry)) ?? [];
    for (const item of items) (plans.length > 0 ? met : unread).add(item);
    const finders = items.map((item) => itemFinder(item.plans, plans));
    for (const plan of plans) {
      const own = finders.flatMap((find) => find(plan) ?? []);
      for (const item of own) met.add(item);
      const settled = withItems({ ...plan, class: owner }, own, namespace);
      // A team prices its own brokers' plans, and not the cluster's.
      const price = own.findLast(({ settings }) => settings.cost)?.settings.cost;
      const mayPrice = namespace === undefined || plan.namespace === namespace;
      replaced.set(plan, mayPrice ? withGivenCost(settled, price) : settled);
    }
  }

  // The cluster's settings may be for a class that only another namespace's broker offers.
  const expectsAll = namespace !== undefined && extent.hasEveryClass && catalog.gaps.length === 0;
  const skipped = stored.classes
    .filter((item) => met.has(item) || (expectsAll && !unread.has(item)))
    .flatMap(({ name, plans }) =>
      plans.filter((plan) => plan.isDefault && !met.has(plan)).map((plan) => `${name}/${plan.name}`),
    )
    .map(
      (path) => `the default plan ${path} in ${describeConfigMap(namespace)} is not on offer, and is skipped`,
    );
  const replace = <T extends Entry>(entry: T): T => (replaced.get(entry) ?? entry) as T;
  return {
    ...catalog,
    classes: catalog.classes.map(replace),
    plans: catalog.plans.map(replace),
    caveats: [...(catalog.caveats ?? []), ...skipped],
  };
}

function withItems<T extends Entry>(
  entry: T,
  items: (ClassDefaults | PlanDefaults)[],
  namespace: string | undefined,
): T {
  if (items.length === 0) return entry;
  const settings = Object.assign({}, ...items.map((item) => item.settings));
  const isDefault = items.some((item) => "isDefault" in item && item.isDefault);
  if (namespace !== undefined) return { ...entry, team: { namespace, settings, isDefault } };
  if (entry.noun === "class") return { ...entry, settings };
  return { ...entry, settings, isDefault, isSuggested: entry.isSuggested || settings.suggested === true };
}

/** Going on without damaged defaults would give the user something that was not meant. */
export function requireIntactDefaults({ stored = [] }: Catalog): void {
  for (const { problem } of stored) if (problem) throw problem;
}

/**
 * What to tell someone who gets defaults. Most teams store none, so a team's ConfigMap that may not be read
 * is news only when a plan is chosen for the user.
 */
export function warningsOfDefaults({ stored = [], caveats = [] }: Catalog, isPlanChosen: boolean): string[] {
  const unread = stored
    .filter(({ namespace, isForbidden }) => isForbidden && (namespace === undefined || isPlanChosen))
    .map(({ namespace }) => `you may not read ${describeConfigMap(namespace)}, so no default there applies`);
  return isPlanChosen ? [...unread, ...caveats] : unread;
}
