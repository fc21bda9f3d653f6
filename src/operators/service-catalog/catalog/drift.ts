// What the broker has changed under entries that are in use. All of it goes on working, so these are notes.

import { type Advice, kubectl, svcat } from "../../../base/advice.ts";
import { groupBy } from "../../../base/group-by.ts";
import { textAt } from "../../../base/values.ts";
import { count } from "../../../base/words.ts";
import {
  argumentsOf,
  type Catalog,
  type Entry,
  isActive,
  keyOf,
  locatedTitle,
  nameAndAliases,
  type PlanEntry,
} from "../../../catalog/entries.ts";
import { type KubeObject, nameOf, namespaceOf, qualifiedPlural } from "../../../k8s/objects.ts";
import type { AuditFinding } from "../../interface/diagnosis.ts";
import { scopeOfInstance } from "../references.ts";

const mostNamed = 3;

export function findingOn(entry: Entry, cause: AuditFinding["cause"]): AuditFinding {
  return { subject: locatedTitle(entry), cause };
}

/** A relist never touches a copy, so it stays on offer after the broker has dropped its original. */
export function strandedCopies(plans: PlanEntry[]): AuditFinding[] {
  const active = plans.filter(isActive);
  const originals = active.filter((plan) => !plan.userDefined);
  const offered = groupBy(originals, (plan) => plan.broker);
  const isStranded = (plan: PlanEntry): boolean | undefined =>
    plan.userDefined && offered.get(plan.broker)?.every((other) => other.externalId !== plan.externalId);
  return active.filter(isStranded).map((plan) => {
    const run = kubectl("delete", qualifiedPlural(plan.kind), plan.kubeName);
    return findingOn(plan, {
      code: "original-withdrawn",
      summary: "it is a copy of a plan that the broker no longer offers",
      advice: [{ say: "Once no instance uses it, delete it:", run }],
      transient: true,
    });
  });
}

/** One note for each renamed or withdrawn entry, however many instances use it. */
export function drift({ classes, plans }: Catalog, instances: KubeObject[]): AuditFinding[] {
  const usersOf = (noun: Entry["noun"]): Map<string, KubeObject[]> =>
    groupBy(instances, (instance) => {
      const namespace = scopeOfInstance(instance).class.namespaced ? namespaceOf(instance) : undefined;
      return keyOf({ namespace, kubeName: specOf(instance, noun, "Ref.name") ?? "" });
    });
  const users = { class: usersOf("class"), plan: usersOf("plan") };
  return [...classes, ...plans].flatMap((entry) => {
    const using = users[entry.noun].get(keyOf(entry)) ?? [];
    return using.length === 0 ? [] : [...withdrawal(entry, using), ...renames(entry, using)];
  });
}

function specOf(instance: KubeObject, noun: Entry["noun"], suffix: string): string | undefined {
  const { classField, planField } = scopeOfInstance(instance);
  return textAt(instance, `spec.${noun === "class" ? classField : planField}${suffix}`);
}

function withdrawal(entry: Entry, instances: KubeObject[]): AuditFinding[] {
  if (!entry.withdrawn || (entry.noun === "plan" && entry.class.withdrawn)) return [];
  const advice: Advice[] = [];
  if (entry.noun === "plan" && entry.class.planUpdatable) {
    const run = svcat("get", "plans", "--class", ...argumentsOf(entry.class));
    advice.push({ say: "To move on, update each instance to one of these plans:", run });
  }
  const summary = `it was withdrawn by its broker, and is still used by ${named(instances)}`;
  return [findingOn(entry, { code: `${entry.noun}-withdrawn`, summary, advice, transient: true })];
}

function renames(entry: Entry, instances: KubeObject[]): AuditFinding[] {
  const byName = groupBy(instances, (instance) => specOf(instance, entry.noun, "ExternalName") ?? entry.name);
  return [...byName]
    .filter(([name]) => !nameAndAliases(entry).includes(name))
    .map(([name, using]) => {
      const run = svcat("set", entry.noun, ...argumentsOf(entry), "--alias", name);
      return findingOn(entry, {
        code: `${entry.noun}-renamed`,
        summary: `it is still called ${JSON.stringify(name)} in the spec of ${named(using)}`,
        advice: [{ say: "If the broker renamed it, keep the old name working for scripts:", run }],
        transient: true,
      });
    });
}

function named(instances: KubeObject[]): string {
  const names = instances
    .slice(0, mostNamed)
    .map((instance) => `${namespaceOf(instance)}/${nameOf(instance)}`);
  return `${count(instances.length, "instance")} (${names.join(", ")}${instances.length > mostNamed ? ", …" : ""})`;
}
