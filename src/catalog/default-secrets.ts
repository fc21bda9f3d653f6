import { isObject, type Json } from "../base/values.ts";
import { type Entry, keyOf, type PlanEntry, type Settings } from "./entries.ts";
import { maskValues, type SecretPaths, secretPaths } from "./parameters/secrets.ts";

/** Where default parameters are secret, by the entry's own schemas or those of its plans among `plans`. */
export function secretDefaults(
  entry: Entry,
  setting: keyof Settings,
  settings: Settings,
  plans: PlanEntry[],
): SecretPaths {
  if (setting !== "provisionParameters" && setting !== "bindParameters") return [];
  const under = entry.noun === "plan" ? [entry] : plans.filter((plan) => keyOf(plan.class) === keyOf(entry));
  const schemas = under.flatMap(({ schemas: { create, update, bind } }) =>
    setting === "bindParameters" ? [bind] : [create, update],
  );
  return secretPaths(settings[setting], schemas);
}

/** One of `settings`, as it may be shown. */
export function maskedSetting(
  entry: Entry,
  setting: keyof Settings,
  settings: Settings,
  plans: PlanEntry[],
): Json | undefined {
  const value = settings[setting];
  return isObject(value) ? maskValues(value, secretDefaults(entry, setting, settings, plans)) : value;
}
