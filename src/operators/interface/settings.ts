import type { ClassEntry, Entry, PlanEntry, Settings } from "../../catalog/entries.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import type { PatchOperation } from "../../k8s/patch.ts";

/** Where the types, aliases and defaults of a catalog's entries are kept. */
export interface SettingsStore {
  /** The operations that store the change, with no guard. Empty when it is stored already. */
  store(entry: Entry, change: SettingsChange): PatchOperation[];
  /** Where a class names its default plan: the operations on the class's object. `store` then gets no mark. */
  markOnClass?(plan: PlanEntry, classObject: KubeObject, mark: ClassMark): PatchOperation[];
  /** A user-defined copy of a cluster-wide entry, whose `object` is yet to be created. */
  copyClass(original: ClassEntry, name: string, settings: Settings): ClassEntry;
  copyPlan(original: PlanEntry, name: string, settings: Settings, into: ClassEntry): Promise<PlanEntry>;
}

/** `yield`: a plan of another class has become the default of their type. */
export type ClassMark = { rank: number } | "remove" | "yield";

/** A key that is present is changed, and cleared if its value is undefined. */
export interface SettingsChange extends Settings {
  /** Marks a plan as a default, with this rank. */
  defaultRank?: number;
}
