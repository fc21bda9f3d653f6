import { inNamespace } from "../base/advice.ts";
import type { JsonObject } from "../base/values.ts";
import { compareText } from "../base/words.ts";
import type { Kind, KubeObject } from "../k8s/objects.ts";
import { type Cost, formatCosts, formatPrice } from "./costs.ts";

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
}

/** A stored value that cannot be read, and so counts as not set. */
export interface Damage {
  setting: keyof Settings | "default";
  /** Names the key: "the annotation K is not a JSON object". */
  problem: string;
}

interface Common {
  /** Today's external name. */
  name: string;
  kubeName: string;
  externalId: string;
  /** Undefined in the cluster's catalog. */
  namespace: string | undefined;
  broker: string;
  description: string;
  /** Takes no new instances. A plan is withdrawn along with its class. */
  withdrawn: boolean;
  userDefined: boolean;
  bindable: boolean;
  settings: Settings;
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
  schemas: { create?: JsonObject; update?: JsonObject; bind?: JsonObject };
}

export type Entry = ClassEntry | PlanEntry;

/** A list that the user may not read. */
export interface Gap {
  scope: ScopeName;
  of: "classes" | "plans";
}

export interface Catalog {
  classes: ClassEntry[];
  plans: PlanEntry[];
  gaps: Gap[];
}

export function scopeOf(entry: Entry): ScopeName {
  return entry.namespace === undefined ? "cluster" : "namespace";
}

export function isActive(entry: Entry): boolean {
  return !entry.withdrawn;
}

export function nameAndAliases({ name, settings }: Entry): string[] {
  return [name, ...(settings.aliases ?? [])];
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
  return `${pathOf(entry)} (broker ${entry.broker}, ${placeOf(entry)}, Kubernetes name ${entry.kubeName})`;
}

/** The words by which a printed command finds this entry again, whatever shares its name. */
export function argumentsOf(entry: Entry): string[] {
  return [
    pathOf(entry),
    "--broker",
    entry.broker,
    "--scope",
    scopeOf(entry),
    ...inNamespace(entry.namespace),
  ];
}

/** Equal for two readings of one entry. */
export function keyOf(entry: Pick<Entry, "namespace" | "kubeName">): string {
  return `${entry.namespace ?? ""}/${entry.kubeName}`;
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
