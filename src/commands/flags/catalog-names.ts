import { type Command, Option } from "commander";
import type { Catalog, ClassEntry, Entry, PlanEntry } from "../../catalog/entries.ts";
import { pathOf } from "../../catalog/entries.ts";
import { findClasses, findPlans, onlyOne, type PlanName } from "../../catalog/lookup.ts";
import { requireBroker, within } from "../../catalog/selection.ts";
import type { PlaceFlags } from "../shared/catalog/reading.ts";
import { booleanOption, type ScopeFlag, scopeOption } from "./common.ts";

/** The flags that help a name to find its class or plan. */
export interface NameFlags extends PlaceFlags {
  class?: string;
  kubeName?: boolean;
}

export function brokerOption(): Option {
  return new Option("-b, --broker <name>", "Only what this broker offers");
}

export function classOption(description = "The class that the plan belongs to"): Option {
  return new Option("-c, --class <name>", description);
}

/** The flags that say which of several classes or plans a name means. */
export function addNameFlags(command: Command, scope: ScopeFlag = "all"): Command {
  return command
    .addOption(brokerOption())
    .addOption(scopeOption(scope))
    .addOption(booleanOption("-k, --kube-name", "Read names as Kubernetes names", false));
}

export function typeFilterOption(): Option {
  return new Option("--type <type>", "Only what has this type or tag, such as mysql");
}

export function showInactiveOption(): Option {
  return booleanOption("--show-inactive", "Also show what its broker has withdrawn", false);
}

export function planName(plan: string, flags: NameFlags): PlanName {
  return { plan, class: flags.class, byKubeName: flags.kubeName };
}

export function namedClass(catalog: Catalog, name: string, flags: NameFlags): ClassEntry {
  requireBroker(catalog, flags);
  return onlyOne(findClasses(within(catalog, flags).classes, name, { byKubeName: flags.kubeName }), name);
}

export function namedPlan(catalog: Catalog, name: string, flags: NameFlags): PlanEntry {
  requireBroker(catalog, flags);
  return onlyOne(findPlans(within(catalog, flags), planName(name, flags)), name);
}

/** `class/mysql` or `plan/mysql/small`: a result line's subject, and the line of `-o name`. */
export function labelOfEntry(entry: Entry): string {
  return `${entry.noun}/${pathOf(entry)}`;
}
