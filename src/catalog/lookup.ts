import { svcat } from "../base/advice.ts";
import { Failure } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { shortList } from "../base/words.ts";
import {
  aliasesOf,
  type Catalog,
  type ClassEntry,
  candidateLine,
  type Entry,
  isActive,
  nameAndAliases,
  type PlanEntry,
  pathOf,
  plansOf,
} from "./entries.ts";

export interface Naming {
  /** Names are Kubernetes names, and nothing else. */
  byKubeName?: boolean;
}

/** A plan as people name it: `PLAN`, `CLASS/PLAN`, or `PLAN` with `--class`. */
export interface PlanName extends Naming {
  plan: string;
  class?: string;
}

/** Nothing that the user may read has this name. */
export class UnknownName extends Failure {}

/**
 * External names first, then aliases, then Kubernetes names and external IDs. A withdrawn entry is found only
 * when no active one is, so that its name can pass to a successor.
 */
export function lookUp<T extends Entry>(entries: T[], name: string, { byKubeName }: Naming = {}): T[] {
  const isKubeName = (entry: T): boolean => entry.kubeName === name;
  if (byKubeName) return entries.filter(isKubeName);
  const tests: ((entry: T) => boolean)[] = [
    (entry) => entry.name === name,
    (entry) => aliasesOf(entry).includes(name),
    // Apart from external IDs, which a copy shares with its original.
    isKubeName,
    (entry) => entry.externalId === name || entry.otherNames?.includes(name) === true,
  ];
  for (const pool of [entries.filter(isActive), entries]) {
    for (const test of tests) {
      const found = pool.filter(test);
      if (found.length > 0) return found;
    }
  }
  return [];
}

/** Any name may hold a slash, so each one is tried as the separator. */
function readingsOf(name: PlanName): { class: string; plan: string }[] {
  if (name.class !== undefined) return [{ class: name.class, plan: name.plan }];
  return [...name.plan.matchAll(/\//g)].map(({ index }) => ({
    class: name.plan.slice(0, index),
    plan: name.plan.slice(index + 1),
  }));
}

/** The classes that the plan must be in, or undefined when it could be in any. */
export function classesNamedBy(classes: ClassEntry[], name: PlanName): ClassEntry[] | undefined {
  const named = readingsOf(name).flatMap((reading) => lookUp(classes, reading.class, name));
  return named.length > 0 || name.class !== undefined ? named : undefined;
}

/** One class or more. */
export function findClasses(classes: ClassEntry[], name: string, naming: Naming = {}): ClassEntry[] {
  const found = lookUp(classes, name, naming);
  if (found.length > 0) return found;
  const names = classes.filter(isActive).flatMap((entry) => namesOf(entry, naming));
  throw new UnknownName(`there is no class named ${JSON.stringify(name)}`, {
    advice: [...didYouMean(name, names), { say: "See what is on offer:", run: svcat("marketplace") }],
  });
}

/** One plan or more. */
export function findPlans(
  { classes, plans }: Pick<Catalog, "classes" | "plans">,
  name: PlanName,
): PlanEntry[] {
  const readings = readingsOf(name);
  const found = readings.flatMap((reading) =>
    lookUp(classes, reading.class, name).flatMap((owner) =>
      lookUp(plansOf(plans, owner), reading.plan, name),
    ),
  );
  if (classesNamedBy(classes, name) === undefined) found.push(...lookUp(plans, name.plan, name));
  if (found.length > 0) return found;

  const reading = readings.find((each) => lookUp(classes, each.class, name).length > 0) ?? readings[0];
  if (reading === undefined) {
    const owners = lookUp(classes, name.plan, name);
    if (owners.length === 0) throw unknownPlan(plans, name.plan, name);
    throw new UnknownName(`${JSON.stringify(name.plan)} is a class, not a plan`, {
      details: shortList(
        plansOf(plans, ...owners)
          .filter(isActive)
          .map(pathOf),
      ),
      advice: [{ say: "Name one of its plans, as CLASS/PLAN." }],
    });
  }
  const owners = findClasses(classes, reading.class, name);
  throw unknownPlan(plansOf(plans, ...owners), reading.plan, name, owners[0]);
}

function unknownPlan(plans: PlanEntry[], name: string, naming: Naming, owner?: ClassEntry): Failure {
  const active = plans.filter(isActive);
  const guesses = didYouMean(
    name,
    active.flatMap((plan) => namesOf(plan, naming)),
  );
  if (owner === undefined) {
    return new UnknownName(`there is no plan named ${JSON.stringify(name)}`, {
      advice: [...guesses, { say: "See what is on offer:", run: svcat("get", "plans") }],
    });
  }
  return new UnknownName(`class ${owner.name} has no plan named ${JSON.stringify(name)}`, {
    details: shortList(active.map(pathOf)),
    advice: [...guesses, { say: "See its plans:", run: svcat("get", "plans", "--class", owner.name) }],
  });
}

function namesOf(entry: Entry, { byKubeName }: Naming): string[] {
  return byKubeName ? [entry.kubeName] : nameAndAliases(entry);
}

/** The one entry that a search found. Several are listed, with the flag that tells them apart. */
export function onlyOne<T extends Entry>(found: T[], name: string): T {
  const [first] = found;
  if (first !== undefined && found.length === 1) return first;
  const nouns = first?.noun === "plan" ? "plans" : "classes";
  throw new Failure(`${found.length} ${nouns} answer to ${JSON.stringify(name)}`, {
    details: shortList(found.map(candidateLine)),
    advice: [{ say: `Say which one you mean with ${distinction(found)}.` }],
  });
}

export function distinction(entries: Entry[]): string {
  const differ = (key: (entry: Entry) => unknown): boolean => new Set(entries.map(key)).size > 1;
  if (differ((entry) => entry.operator)) return "--operator";
  if (differ((entry) => entry.noun === "plan" && entry.class.name)) return "--class";
  if (differ((entry) => entry.broker)) return "--broker";
  if (differ((entry) => entry.namespace === undefined)) return "--scope cluster or --scope namespace";
  return differ((entry) => entry.namespace) ? "--namespace" : "its Kubernetes name and --kube-name";
}
