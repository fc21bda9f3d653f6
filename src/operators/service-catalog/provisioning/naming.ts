// How an instance names its class and plan, and which entries of today's catalog those names mean.

import { type JsonObject, textAt } from "../../../base/values.ts";
import {
  type Catalog,
  type ClassEntry,
  type Entry,
  nameAndAliases,
  type PlanEntry,
  plansOf,
} from "../../../catalog/entries.ts";
import { type KubeObject, namespaceOf } from "../../../k8s/objects.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { scopeOfEntry } from "../catalog/entries.ts";
import { readCatalog } from "../catalog/read.ts";
import { clusterScope, type Scope, scopes } from "../kinds.ts";
import { pathsOf } from "../references.ts";

/** The ends of the field names. A class and its plan must be named in the same way. */
const ways = ["ExternalName", "ExternalID", "Name"] as const;
export type Way = (typeof ways)[number];

export interface Names {
  scope: Scope;
  way: Way;
  class?: string;
  plan?: string;
}

/** What an existing instance is of. An entry is undefined when it is gone, or may not be read. */
export interface Current {
  names: Names;
  class?: ClassEntry;
  plan?: PlanEntry;
}

export const nameFields: string[] = scopes.flatMap(({ classField, planField }) =>
  ways.flatMap((way) => [classField + way, planField + way]),
);

/** One for each scope and way that the spec uses. The webhook admits only an instance with exactly one. */
export function allNamesIn(instance: KubeObject): Names[] {
  const found: Names[] = [];
  for (const scope of scopes) {
    const paths = pathsOf(scope);
    for (const way of ways) {
      const [className, plan] = [textAt(instance, paths.class[way]), textAt(instance, paths.plan[way])];
      if (className !== undefined || plan !== undefined) found.push({ scope, way, class: className, plan });
    }
  }
  return found;
}

export function namesIn(instance: KubeObject): Names {
  return allNamesIn(instance)[0] ?? { scope: clusterScope, way: "ExternalName" };
}

export function fieldsFor({ scope, way, ...names }: Names): JsonObject {
  return { [scope.classField + way]: names.class, [scope.planField + way]: names.plan };
}

export function nameBy(way: Way, entry: Entry): string {
  return { ExternalName: entry.name, ExternalID: entry.externalId, Name: entry.kubeName }[way];
}

export function namesOf(plan: PlanEntry, way: Way): Names {
  return { scope: scopeOfEntry(plan), way, class: nameBy(way, plan.class), plan: nameBy(way, plan) };
}

/** The controller's reference decides, since names change; until it has written one, the name does. */
function meant<T extends Entry>(
  entries: T[],
  reference: string | undefined,
  way: Way,
  name?: string,
): T | undefined {
  const found = entries.filter((entry) =>
    reference === undefined ? nameBy(way, entry) === name : entry.kubeName === reference,
  );
  return found.length === 1 ? found[0] : undefined;
}

export function classOfInstance(classes: ClassEntry[], instance: KubeObject): ClassEntry | undefined {
  const { scope, way, class: name } = namesIn(instance);
  const inScope = classes.filter((entry) => scopeOfEntry(entry) === scope);
  return meant(inScope, textAt(instance, `spec.${scope.classField}Ref.name`), way, name);
}

export function currentIn({ classes, plans }: Catalog, instance: KubeObject): Current {
  const names = namesIn(instance);
  const owner = classOfInstance(classes, instance);
  const reference = textAt(instance, `spec.${names.scope.planField}Ref.name`);
  return {
    names,
    class: owner,
    plan: owner && meant(plansOf(plans, owner), reference, names.way, names.plan),
  };
}

/** The instance's scope of the catalog, with the plans of its class alone. */
export function readCatalogAround(instance: KubeObject, session: ReadSession): Promise<Catalog> {
  return readCatalog(session, {
    namespace: namespaceOf(instance),
    scope: namesIn(instance).scope.name,
    plansOf: (classes) => [classOfInstance(classes, instance) ?? []].flat(),
  });
}

function allNamesOf(entry: Entry | undefined): string[] {
  return entry ? [...nameAndAliases(entry), entry.kubeName, entry.externalId] : [];
}

/** By today's names, or by the one that it was created with. */
export function isCurrentClass(name: string, current: Current): boolean {
  return name === current.names.class || allNamesOf(current.class).includes(name);
}

/** The name in the spec counts unless it now means another plan, as it does after a namespaced plan change. */
export function isCurrentPlan(name: string, current: Current, { plans }: Catalog): boolean {
  const siblings = current.class ? plansOf(plans, current.class) : [];
  const isTaken = (plan: string): boolean =>
    siblings.some((other) => other !== current.plan && other.name === plan);
  const isPlan = (plan: string): boolean =>
    (plan === current.names.plan || allNamesOf(current.plan).includes(plan)) &&
    (current.plan === undefined || plan === current.plan.name || !isTaken(plan));
  const isPath = ({ index }: { index: number }): boolean =>
    isCurrentClass(name.slice(0, index), current) && isPlan(name.slice(index + 1));
  return isPlan(name) || [...name.matchAll(/\//g)].some(isPath);
}
