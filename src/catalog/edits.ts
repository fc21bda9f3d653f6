import type { Json } from "../base/values.ts";
import { maskedSetting } from "./default-secrets.ts";
import {
  type Catalog,
  type ClassEntry,
  type Entry,
  nounAndKeyOf,
  type PlanEntry,
  type Settings,
} from "./entries.ts";
import { isEqual } from "./parameters/compare.ts";

/** A wanted change to one class or plan. */
export interface Edit {
  entry: Entry;
  /** A key that is present is changed, and cleared if its value is undefined. */
  settings: Settings;
  /** Undefined leaves the default mark as it is. */
  isDefault?: boolean;
  /** The entry is a copy that is yet to be created. */
  isNew?: boolean;
}

/** The edit that takes a plan's default mark away. */
export function unmarking(entry: Entry): Edit {
  return { entry, settings: {}, isDefault: false };
}

export const settingLabels: Record<keyof Settings, string> = {
  type: "type",
  aliases: "aliases",
  provisionParameters: "provision parameters",
  bindParameters: "bind parameters",
  secretTransforms: "secret transforms",
  suggested: "suggested",
  cost: "cost",
};

export const settingNames = Object.keys(settingLabels) as (keyof Settings)[];

/** A change that clears every setting. Spread settings over it to ask for exactly those. */
export const noSettings: Settings = Object.fromEntries(settingNames.map((name) => [name, undefined]));

/** In a fixed order, which `get defaults` prints. */
export function withoutUnset(settings: Settings): Settings {
  const names = settingNames.filter((name) => settings[name] !== undefined);
  return Object.fromEntries(names.map((name) => [name, settings[name]]));
}

export function settingsIn(change: Settings): (keyof Settings)[] {
  return settingNames.filter((name) => name in change);
}

export function isDamaged(entry: Entry, setting: keyof Settings | "default"): boolean {
  return entry.damage.some((damage) => damage.setting === setting);
}

/** The part of a change that the entry does not have yet. */
export function pendingPart(entry: Entry, change: Settings): Settings {
  const pending = settingsIn(change).filter(
    (name) => isDamaged(entry, name) || !isEqual(entry.settings[name], change[name]),
  );
  return Object.fromEntries(pending.map((name) => [name, change[name]]));
}

/** One line for each setting that would change. The schemas of `plans` say what is secret. */
export function describeChange(entry: Entry, change: Settings, plans: PlanEntry[]): string[] {
  return settingsIn(pendingPart(entry, change)).map((name) => {
    const show = (settings: Settings): string => showSetting(maskedSetting(entry, name, settings, plans));
    const before = isDamaged(entry, name) ? "(damaged)" : show(entry.settings);
    return `${settingLabels[name]}: ${before} -> ${show(change)}`;
  });
}

function showSetting(value: Json | undefined): string {
  if (value === undefined) return "(not set)";
  const isNames = Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === "string");
  if (isNames) return value.join(", ");
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** The catalog as it would be after the edits, before any conflicting default is unmarked. */
export function catalogAfter(catalog: Catalog, edits: Edit[]): Catalog {
  const byKey = new Map<string, Edit>();
  for (const edit of edits) {
    const key = nounAndKeyOf(edit.entry);
    byKey.set(key, { ...edit, settings: { ...byKey.get(key)?.settings, ...edit.settings } });
  }
  const editOf = (entry: Entry): Edit | undefined => byKey.get(nounAndKeyOf(entry));
  const edited = <T extends Entry>(entry: T): T => ({
    ...entry,
    settings: { ...entry.settings, ...editOf(entry)?.settings },
  });
  const added = edits.filter((edit) => edit.isNew).map((edit) => edit.entry);
  const classes: ClassEntry[] = [...catalog.classes, ...added.filter((entry) => entry.noun === "class")];
  const plans: PlanEntry[] = [...catalog.plans, ...added.filter((entry) => entry.noun === "plan")];
  return {
    ...catalog,
    classes: classes.map(edited),
    plans: plans.map((plan) => ({
      ...edited(plan),
      class: edited(plan.class),
      isDefault: editOf(plan)?.isDefault ?? plan.isDefault,
      isSuggested: editOf(plan)?.settings.suggested ?? plan.isSuggested,
    })),
  };
}
