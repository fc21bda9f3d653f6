// The catalog as one scope's settings see it. Each entry there has exactly the settings that one place stores,
// so a team's settings for a cluster plan are checked, changed and printed like those of any other plan.

import { groupBy } from "../base/group-by.ts";
import { type Edit, withoutUnset } from "./edits.ts";
import {
  type Catalog,
  type ClassDefaults,
  type ClassEntry,
  classOf,
  compareEntries,
  type Entry,
  effectiveSettings,
  isActive,
  keyOf,
  type PlanDefaults,
  type PlanEntry,
  type Settings,
  type StoredAs,
  type StoredDefaults,
} from "./entries.ts";
import { UnknownName } from "./lookup.ts";
import { toClass, toPlan } from "./offered.ts";
import { classFinder, isStoredIn, itemFinder } from "./stored-defaults.ts";

/** One class as a ConfigMap names it, with the classes that this stands for. */
interface Slot {
  as: Pick<StoredAs, "name" | "broker">;
  item: ClassDefaults | undefined;
  /** The item that names no broker, under one that does. */
  general?: ClassDefaults;
  classes: ClassEntry[];
  /** Empty for a class that stands for several brokers'. */
  broker: string;
}

/** `namespace` is undefined for the cluster's settings. `onlyStored` leaves out classes with no item. */
export function editableIn(catalog: Catalog, namespace: string | undefined, onlyStored = false): Catalog {
  const isObject = (entry: Entry): boolean => !entry.isVirtual && entry.namespace === namespace;
  const classes = catalog.classes
    .filter(isObject)
    .map((entry): ClassEntry => ({ ...entry, team: undefined }));
  const owners = new Map(classes.map((entry) => [keyOf(entry), entry]));
  const plans = catalog.plans
    .filter(isObject)
    .map(
      (plan): PlanEntry => ({ ...plan, team: undefined, class: owners.get(keyOf(plan.class)) ?? plan.class }),
    );

  const stored = catalog.stored?.find((each) => each.namespace === namespace);
  if (stored !== undefined) {
    const plansByClass = groupBy(catalog.plans, (plan) => keyOf(plan.class));
    const reached = catalog.classes.filter((entry) => isStoredIn(namespace, entry));
    for (const slot of slotsOf(reached, stored, onlyStored)) {
      const owner = classIn(slot, stored);
      classes.push(owner);
      const offered = slot.classes.flatMap((entry) => plansByClass.get(keyOf(entry)) ?? []);
      plans.push(...plansIn(slot, owner, offered));
    }
  }
  return { classes: classes.sort(compareEntries), plans: plans.sort(compareEntries), gaps: catalog.gaps };
}

/** By name. Where one broker has two active entries of a name, each goes by its ID. */
function byStoredName<T extends Entry>(entries: T[]): [string, T[]][] {
  return [...groupBy(entries, ({ name }) => name)].flatMap(([name, namesakes]): [string, T[]][] => {
    const active = namesakes.filter(isActive);
    const hasTwins = new Set(active.map((each) => `${each.namespace}/${each.broker}`)).size < active.length;
    if (hasTwins) return [...groupBy(active, ({ externalId }) => externalId)];
    return [[name, active.length > 0 ? active : namesakes]];
  });
}

/** An item names its broker only where it must, so that the cluster's settings reach each namespace's own broker. */
function slotsOf(classes: ClassEntry[], stored: StoredDefaults, onlyStored: boolean): Slot[] {
  const find = classFinder(stored.classes, classes);
  const slots = byStoredName(classes).flatMap(([name, namesakes]): Slot[] => {
    const brokers = [...groupBy(namesakes, ({ broker }) => broker)];
    const [first] = namesakes as [ClassEntry];
    const general = find(first, undefined);
    const own = brokers.flatMap(([broker, group]): Slot[] => {
      const item = find(group[0], broker);
      if (item === undefined && brokers.length === 1 && !first.isOnRequest) return [];
      return [{ as: { name: item?.name ?? name, broker }, item, general, classes: group, broker }];
    });
    // Two spaces of one platform offer the same class. Two brokers' classes only share a name.
    const isOneClass =
      first.isVirtual && namesakes.some(({ isOnRequest }) => !isOnRequest) && brokers.length > 1;
    const broker = own.length === 0 ? first.broker : "";
    const shared = { as: { name: general?.name ?? name }, item: general, classes: namesakes, broker };
    const all = own.length === 0 || general || isOneClass ? [shared, ...own] : own;
    return onlyStored && all.every(({ item }) => item === undefined) ? [] : all;
  });
  const met = new Set(slots.map(({ item }) => item));
  const unmet = stored.classes
    .filter((item) => !met.has(item))
    .map((item) => ({
      as: { name: item.name, broker: item.broker },
      item,
      classes: [],
      broker: item.broker ?? "",
    }));
  return [...slots, ...unmet];
}

function classIn(
  { as, item, general, classes, broker }: Slot,
  { operator, namespace }: StoredDefaults,
): ClassEntry {
  // An item whose class is out of sight gets an entry too, so that it can be printed and cleared.
  const base =
    classes[0] ??
    toClass({ ...blank(as.name), bindable: true, planUpdatable: true }, { operator, broker, namespace });
  const isBorrowed = classes.length > 0 && classes.every((entry) => entry.namespace !== namespace);
  const inherited = { ...clusterSettings(base, namespace), ...general?.settings };
  return { ...moved(base, { ...as, isBorrowed, inherited }, item), broker, namespace };
}

function plansIn({ item, general, classes }: Slot, owner: ClassEntry, offered: PlanEntry[]): PlanEntry[] {
  const { namespace, broker, stored } = owner;
  const [find, findGeneral] = [item, general].map((each) => itemFinder(each?.plans ?? [], offered));
  const place = (base: PlanEntry, name: string, own: PlanDefaults | undefined): PlanEntry => {
    const inherited = { ...clusterSettings(base, namespace), ...findGeneral?.(base)?.settings };
    const as = { ...stored, name: own?.name ?? name, isBorrowed: stored?.isBorrowed === true, inherited };
    return { ...moved(base, as, own), broker, namespace, class: owner, isDefault: own?.isDefault === true };
  };
  const plans = byStoredName(offered).map(([name, [base]]) =>
    place(base as PlanEntry, name, find?.(base as PlanEntry)),
  );
  const met = new Set(plans.map((plan) => plan.stored?.name));
  const unmet = (item?.plans ?? [])
    .filter(({ name }) => !met.has(name))
    .map((own) => {
      const gone = { ...blank(own.name), id: `${owner.name}/${own.name}`, withdrawn: classes.length > 0 };
      return place(toPlan({ ...gone, free: false, costs: [], schemas: {} }, owner), own.name, own);
    });
  return [...plans, ...unmet];
}

function blank(name: string): { id: string; name: string; description: string; tags: string[] } {
  return { id: name, name, description: "", tags: [] };
}

function clusterSettings(entry: Entry, namespace: string | undefined): Settings {
  return namespace === undefined ? {} : effectiveSettings({ ...entry, team: undefined });
}

function moved<T extends Entry>(entry: T, stored: StoredAs, item: { settings: Settings } | undefined): T {
  return {
    ...entry,
    stored,
    settings: item?.settings ?? {},
    team: undefined,
    damage: [],
    userDefined: false,
  };
}

/**
 * Searches an editable catalog for what a name most plainly means: a scope's own entry before one that it
 * borrows, and a class of every broker before that of one.
 */
export function findPlainest<T>(catalog: Catalog, mayBorrow: boolean, find: (part: Catalog) => T): T {
  const part = (isIn: (stored: StoredAs) => boolean): Catalog => {
    const accepts = ({ stored }: Entry): boolean => stored === undefined || isIn(stored);
    return { ...catalog, classes: catalog.classes.filter(accepts), plans: catalog.plans.filter(accepts) };
  };
  const tests: ((stored: StoredAs) => boolean)[] = [
    ({ isBorrowed, broker }) => !isBorrowed && broker === undefined,
    ({ isBorrowed }) => !isBorrowed,
    ...(mayBorrow ? [({ broker }: StoredAs) => broker === undefined, () => true] : []),
  ];
  let failure: unknown;
  for (const test of tests) {
    try {
      return find(part(test));
    } catch (error) {
      if (!(error instanceof UnknownName)) throw error;
      failure = error;
    }
  }
  throw failure;
}

function itemKey(as: Pick<StoredAs, "name" | "broker"> | undefined): string {
  return JSON.stringify([as?.name, as?.broker]);
}

/** Reads what these items hold for an editable entry. */
export function storedIn(items: ClassDefaults[]): (entry: Entry) => Omit<PlanDefaults, "name"> {
  const byKey = new Map(items.map((item) => [itemKey(item), item]));
  return (entry) => {
    const owner = byKey.get(itemKey(classOf(entry).stored));
    const item = entry.noun === "plan" ? owner?.plans.find(({ name }) => name === entry.stored?.name) : owner;
    return { settings: {}, isDefault: false, ...item };
  };
}

/** The items after these edits of editable entries. An item with nothing left to say is dropped. */
export function withEdits(items: ClassDefaults[], edits: Edit[]): ClassDefaults[] {
  const byKey = new Map(structuredClone(items).map((item) => [itemKey(item), item]));
  for (const { entry, settings, isDefault } of edits) {
    const { name = "", broker } = classOf(entry).stored ?? {};
    const owner = byKey.get(itemKey({ name, broker })) ?? { name, broker, settings: {}, plans: [] };
    byKey.set(itemKey(owner), owner);
    if (entry.noun === "class") {
      owner.settings = withoutUnset({ ...owner.settings, ...settings });
      continue;
    }
    const planName = entry.stored?.name ?? "";
    const found = owner.plans.find((plan) => plan.name === planName);
    const plan = found ?? { name: planName, settings: {}, isDefault: false };
    if (found === undefined) owner.plans.push(plan);
    plan.settings = withoutUnset({ ...plan.settings, ...settings });
    plan.isDefault = isDefault ?? plan.isDefault;
  }
  const hasAny = ({ settings }: { settings: Settings }): boolean => Object.keys(settings).length > 0;
  return [...byKey.values()]
    .map((item) => ({ ...item, plans: item.plans.filter((plan) => plan.isDefault || hasAny(plan)) }))
    .filter((item) => item.plans.length > 0 || hasAny(item));
}
