import { inNamespace } from "../base/advice.ts";
import type { Failure } from "../base/errors.ts";
import type { JsonObject } from "../base/values.ts";
import { compareText } from "../base/words.ts";
import type { Kind, KubeObject } from "../k8s/objects.ts";
import { type Cost, formatCosts, formatPrice, parsePrice } from "./costs.ts";

export type ScopeName = "cluster" | "namespace";

/** What admins store on a class or a plan. An absent key is not set. */
export interface Settings {
  type?: string;
  aliases?: string[];
  provisionParameters?: JsonObject;
  bindParameters?: JsonObject;
  secretTransforms?: JsonObject[];
  /** Plans only. Unlike `PlanEntry.isSuggested`, this leaves out what the broker suggests. */
  suggested?: boolean;
  /** Plans only: a price, for one that states none. */
  cost?: string;
}

/** A stored value that cannot be read, and so counts as not set. */
export interface Damage {
  setting: keyof Settings | "default";
  /** Names the key: "the annotation K is not a JSON object". */
  problem: string;
}

/** One plan in the file of `get defaults`. */
export interface PlanDefaults {
  name: string;
  /** The broker's own entry, if this one is user-defined. */
  copyOf?: string;
  settings: Settings;
  isDefault: boolean;
}

export interface ClassDefaults extends Omit<PlanDefaults, "isDefault"> {
  /** Only in a file that covers several. */
  operator?: string;
  broker?: string;
  /** Undefined for the cluster's catalog. */
  namespace?: string;
  plans: PlanDefaults[];
}

/** One operator's part of a ConfigMap `svcat-defaults`. */
export interface StoredDefaults {
  operator: string;
  /** The team's. Undefined for the cluster's settings. */
  namespace: string | undefined;
  classes: ClassDefaults[];
  /** Why it cannot be read. */
  problem?: Failure;
  isForbidden?: boolean;
}

/** How such a ConfigMap names an entry of an editable catalog. */
export interface StoredAs {
  name: string;
  /** Undefined reaches every broker's class of that name. */
  broker?: string;
  /** Its broker is of the other scope, as that of a cluster plan which a team has settings for. */
  isBorrowed: boolean;
  /** What holds where its own settings are silent. */
  inherited: Settings;
}

interface Common {
  /** Today's external name. */
  name: string;
  kubeName: string;
  externalId: string;
  formerNames?: string[];
  /** It also answers to these, where no entry has them as a name or an alias. */
  otherNames?: string[];
  /** The value of `--operator`. */
  operator: string;
  /** Undefined in the cluster's catalog. */
  namespace: string | undefined;
  broker: string;
  description: string;
  /** Takes no new instances. A plan is withdrawn along with its class. */
  withdrawn: boolean;
  userDefined: boolean;
  bindable: boolean;
  /** It is no object in the cluster, and `object` is made up. */
  isVirtual?: boolean;
  /** Its broker is used only when asked for. */
  isOnRequest?: boolean;
  settings: Settings;
  /** What one namespace has stored on top of `settings`. */
  team?: { namespace: string; settings: Settings; isDefault: boolean };
  stored?: StoredAs;
  damage: Damage[];
  kind: Kind;
  object: KubeObject;
}

export interface ClassEntry extends Common {
  noun: "class";
  tags: string[];
  planUpdatable: boolean;
}

export interface PlanEntry extends Common {
  noun: "plan";
  class: ClassEntry;
  isDefault: boolean;
  /** Settles a race between defaults; it plays no part in choosing a plan. */
  rank: number;
  isSuggested: boolean;
  free: boolean;
  costs: Cost[];
  /** `costs` are from the settings, and not from the broker. */
  isCostGiven?: boolean;
  schemas: { create?: JsonObject; update?: JsonObject; bind?: JsonObject };
}

export type Entry = ClassEntry | PlanEntry;

/** A list that the user may not read. */
export interface Gap {
  scope: ScopeName;
  of: "classes" | "plans";
}

/** Of a catalog that is no objects in the cluster. */
export interface Broker {
  name: string;
  /** The one namespace that it serves. Undefined for all. */
  namespace?: string;
  /** It is left out of the catalog unless `--broker` or a stored default names it. */
  isOnRequest?: boolean;
}

export interface BrokerReading extends Broker {
  operator: string;
  /** Set when its entries come from a snapshot. */
  syncedAt?: number;
  /** Why it has no entries. */
  error?: Failure;
}

export interface Catalog {
  classes: ClassEntry[];
  plans: PlanEntry[];
  gaps: Gap[];
  /** The ConfigMaps whose settings its entries have. */
  stored?: StoredDefaults[];
  /** Its entries without those settings. */
  bare?: Catalog;
  /** Undefined where classes and plans are objects. */
  brokers?: BrokerReading[];
  /** For whoever has a plan chosen for them. */
  caveats?: string[];
}

/** Several operators' catalogs, or several scopes', as one. */
export function mergeCatalogs(parts: Catalog[]): Catalog {
  if (parts.length === 1) return parts[0] as Catalog;
  return {
    classes: parts.flatMap(({ classes }) => classes).sort(compareEntries),
    plans: parts.flatMap(({ plans }) => plans).sort(compareEntries),
    gaps: parts.flatMap(({ gaps }) => gaps),
    stored: parts.flatMap(({ stored = [] }) => stored),
    brokers: parts.flatMap(({ brokers = [] }) => brokers),
    caveats: parts.flatMap(({ caveats = [] }) => caveats),
  };
}

/** Of the first broker that could not be read. */
export function whyUnread({ brokers }: Pick<Catalog, "brokers">): Failure | undefined {
  return brokers?.find(({ error }) => error)?.error;
}

export function classOf(entry: Entry): ClassEntry {
  return entry.noun === "class" ? entry : entry.class;
}

export function scopeOf(entry: Entry): ScopeName {
  return entry.namespace === undefined ? "cluster" : "namespace";
}

export function isActive(entry: Entry): boolean {
  return !entry.withdrawn;
}

/** Each setting from the nearest place that has it. */
export function effectiveSettings({ settings, team, stored }: Entry): Settings {
  if (team === undefined && stored === undefined) return settings;
  const own = Object.entries(settings).filter(([, value]) => value !== undefined);
  return { ...stored?.inherited, ...Object.fromEntries(own), ...team?.settings };
}

export function aliasesOf({ settings, team, stored }: Entry): string[] {
  return [stored?.inherited, settings, team?.settings].flatMap((each) => each?.aliases ?? []);
}

export function nameAndAliases(entry: Entry): string[] {
  return [entry.name, ...aliasesOf(entry)];
}

/** The entry's own settings, then the namespace's, each with the words that say whose they are. */
export function settingsLayersOf(entry: Entry): { from: string; entry: Entry; settings: Settings }[] {
  const entries = entry.noun === "plan" ? [entry.class, entry] : [entry];
  return [
    ...entries.map((each) => ({ from: titleOf(each), entry: each, settings: each.settings })),
    ...entries.flatMap((each) =>
      each.team
        ? [
            {
              from: `${titleOf(each)} in namespace ${each.team.namespace}`,
              entry: each,
              settings: each.team.settings,
            },
          ]
        : [],
    ),
  ];
}

/** By the cluster, or by the namespace. */
export function isMarkedDefault(plan: PlanEntry): boolean {
  return plan.isDefault || plan.team?.isDefault === true;
}

/** By the broker, the cluster or the namespace. */
export function isMarkedSuggested(plan: PlanEntry): boolean {
  return plan.isSuggested || plan.team?.settings.suggested === true;
}

/** `mysql` or `mysql/small`: what the command line takes. */
export function pathOf(entry: Entry): string {
  return entry.noun === "class" ? entry.name : `${entry.class.name}/${entry.name}`;
}

/** `class mysql` or `plan mysql/small`, for messages. */
export function titleOf(entry: Entry): string {
  return `${entry.noun} ${pathOf(entry)}`;
}

/** The title, or other words about the entry, with its namespace if it has one. */
export function locatedTitle(entry: Entry, title = titleOf(entry)): string {
  return entry.namespace === undefined ? title : `${title} in namespace ${entry.namespace}`;
}

export function placeOf(entry: Entry): string {
  return entry.namespace === undefined ? "cluster-wide" : `in namespace ${entry.namespace}`;
}

export function priceOf(plan: PlanEntry): string {
  return formatPrice(plan) || "free";
}

/** For whoever is about to pay. Undefined for a free plan. */
export function priceNotice(plan: PlanEntry): string | undefined {
  if (plan.costs.length > 0) return `Plan ${pathOf(plan)} costs ${formatCosts(plan.costs)}.`;
  return plan.free ? undefined : `Plan ${pathOf(plan)} is paid, and its broker states no price.`;
}

/** One line of a list to choose from, with all that could tell two entries apart. */
export function candidateLine(entry: Entry): string {
  return `${pathOf(entry)} (${sourceOf(entry)}, ${placeOf(entry)}, Kubernetes name ${entry.kubeName})`;
}

/** `broker acme`, with its operator where that may not be the one meant by default. */
export function sourceOf({ broker, operator, isVirtual }: Entry): string {
  if (!isVirtual) return `broker ${broker}`;
  return `${broker === "" ? "every broker" : `broker ${broker}`} of ${operator}`;
}

/** What a printed command about this entry needs, to mean its catalog. */
export function operatorFlagOf({ operator, isVirtual }: Entry): string[] {
  return isVirtual ? ["--operator", operator] : [];
}

/** The words by which a printed command finds this entry again, whatever shares its name. */
export function argumentsOf(entry: Entry): string[] {
  return [
    pathOf(entry),
    ...(entry.broker === "" ? [] : ["--broker", entry.broker]),
    "--scope",
    scopeOf(entry),
    ...inNamespace(entry.namespace),
    ...operatorFlagOf(entry),
  ];
}

/** Equal for two readings of one entry. */
export function keyOf(entry: Pick<Entry, "namespace" | "kubeName"> & Partial<Common>): string {
  const key = `${entry.namespace ?? ""}/${entry.kubeName}`;
  return entry.isVirtual || entry.stored ? `${key}/${entry.operator}/${entry.broker}` : key;
}

/** For a collection of both classes and plans, whose Kubernetes names may coincide. */
export function nounAndKeyOf(entry: Entry): string {
  return `${entry.noun} ${keyOf(entry)}`;
}

export function plansOf(plans: PlanEntry[], ...classes: ClassEntry[]): PlanEntry[] {
  const keys = new Set(classes.map(keyOf));
  return plans.filter((plan) => keys.has(keyOf(plan.class)));
}

export function compareEntries(a: Entry, b: Entry): number {
  return (
    (a.noun === "plan" && b.noun === "plan" ? compareEntries(a.class, b.class) : 0) ||
    compareText(a.name, b.name) ||
    compareText(a.namespace ?? "", b.namespace ?? "") ||
    compareText(a.broker, b.broker) ||
    compareText(a.kubeName, b.kubeName)
  );
}

export function statesPrice({ costs, isCostGiven }: PlanEntry): boolean {
  return costs.length > 0 && !isCostGiven;
}

/** A broker's own price always counts first. */
export function withGivenCost(plan: PlanEntry, price = plan.settings.cost): PlanEntry {
  const cost = price === undefined || statesPrice(plan) ? undefined : parsePrice(price);
  return cost ? { ...plan, costs: [cost], free: cost.amount === 0, isCostGiven: true } : plan;
}
