import { type Advice, svcat } from "../base/advice.ts";
import { type Explanation, Failure } from "../base/errors.ts";
import { memoizeByValue } from "../base/memoize.ts";
import { didYouMean } from "../base/suggest.ts";
import { shortList } from "../base/words.ts";
import { type Basis, type Choice, choosePlan, namespaceBehind, whyNoPlan } from "./choice.ts";
import {
  argumentsOf,
  type Catalog,
  type ClassEntry,
  isActive,
  isMarkedDefault,
  keyOf,
  operatorFlagOf,
  type PlanEntry,
  pathOf,
  placeOf,
  plansOf,
  priceOf,
  type ScopeName,
  scopeOf,
  sourceOf,
  titleOf,
} from "./entries.ts";
import {
  classesNamedBy,
  distinction,
  findClasses,
  findPlans,
  lookUp,
  type Naming,
  onlyOne,
  UnknownName,
} from "./lookup.ts";
import type { Difference } from "./parameters/compare.ts";
import { answersTo, declaredType, normalType, typesOf } from "./service-types.ts";
import { requireIntactDefaults, warningsOfDefaults } from "./stored-defaults.ts";

/** What a user asks for. At least one of `class`, `plan` and `type` is given. */
export interface PlanQuery extends Naming {
  class?: string;
  plan?: string;
  type?: string;
  broker?: string;
  scope?: ScopeName | "all";
  /** The plan's external ID, which the names must agree with. */
  planId?: string;
}

export function namesNoService(query: PlanQuery): boolean {
  return (query.class ?? query.plan ?? query.type ?? query.planId) === undefined;
}

/** The names, if the request gives both and nothing that only a catalog could tell. */
export function exactNamesOf(query: PlanQuery): { class: string; plan: string } | undefined {
  const [, pathClass, pathPlan] = /^([^/]+)\/(.+)$/.exec(query.plan ?? "") ?? [];
  const [owner, plan] = query.class === undefined ? [pathClass, pathPlan] : [query.class, query.plan];
  return owner && plan && (query.type ?? query.broker) === undefined ? { class: owner, plan } : undefined;
}

/** No rule chooses among the plans. */
export class Undecided extends Failure {
  readonly choice: Exclude<Choice, { outcome: "chosen" }>;

  constructor(message: string, choice: Undecided["choice"], explanation: Explanation) {
    super(message, explanation);
    this.choice = choice;
  }
}

export interface Selection {
  class: ClassEntry;
  plan: PlanEntry;
  /** "the default plan of type mysql". Undefined when the user named the plan. */
  reason: string | undefined;
  /** Whether external names alone lead the controller to this plan. */
  portable: boolean;
  warnings: string[];
}

/** The user may not read the part of the catalog that would decide. */
export class CatalogForbidden extends Failure {
  /** Where the class is, or is most likely to be. */
  readonly scope: ScopeName;

  constructor(
    scope: ScopeName,
    advice: Advice[] = [
      { say: "Give the exact names with --class and --plan, or ask for the right to list them." },
    ],
  ) {
    super(`you may not read the ${scope}'s catalog of classes and plans`, { advice });
    this.scope = scope;
  }
}

/** The classes whose plans could meet the query, or undefined when any could. */
export function classesToSearch(classes: ClassEntry[], planQuery: PlanQuery): ClassEntry[] | undefined {
  const offered = classes.filter((entry) => isWithin(entry, planQuery));
  if (planQuery.plan !== undefined) return classesNamedBy(offered, { ...planQuery, plan: planQuery.plan });
  return planQuery.class === undefined ? undefined : lookUp(offered, planQuery.class, planQuery);
}

function isWithin(entry: ClassEntry | PlanEntry, { broker, scope = "all" }: PlanQuery): boolean {
  return (broker === undefined || entry.broker === broker) && (scope === "all" || scopeOf(entry) === scope);
}

/** The part of the catalog that `--broker` and `--scope` leave. */
export function within(catalog: Catalog, part: Pick<PlanQuery, "broker" | "scope">): Catalog {
  return {
    ...catalog,
    classes: catalog.classes.filter((entry) => isWithin(entry, part)),
    plans: catalog.plans.filter((entry) => isWithin(entry, part)),
  };
}

/** A mistyped `--broker` would otherwise look like a class that does not exist. */
export function requireBroker({ classes, plans }: Catalog, { broker }: Pick<PlanQuery, "broker">): void {
  const brokers = new Set([...classes, ...plans].map((entry) => entry.broker).filter(Boolean));
  if (broker === undefined || brokers.has(broker)) return;
  throw new UnknownName(`no class comes from a broker named ${JSON.stringify(broker)}`, {
    advice: [...didYouMean(broker, brokers), { say: "List the brokers:", run: svcat("get", "brokers") }],
  });
}

/** Thousands of manifests may ask the same of one catalog. */
const selectors = new WeakMap<Catalog, (planQuery: PlanQuery) => Selection>();

/** The active plan that a new instance gets, from the catalog as one namespace sees it. */
export function selectFrom(catalog: Catalog, planQuery: PlanQuery): Selection {
  const selector = selectors.get(catalog) ?? memoizeByValue((query: PlanQuery) => select(catalog, query));
  selectors.set(catalog, selector);
  return selector(planQuery);
}

function select(catalog: Catalog, planQuery: PlanQuery): Selection {
  requireIntactDefaults(catalog);
  try {
    requireBroker(catalog, planQuery);
    const { plan, reason, warnings } = decide(
      withoutUnrequested(within(catalog, planQuery), planQuery),
      planQuery,
    );
    warnings.push(...warningsOfDefaults(catalog, reason !== undefined));
    // Without its class, a plan's name, type and defaults are only half known.
    if (catalog.gaps.some((gap) => gap.scope === scopeOf(plan))) throw new CatalogForbidden(scopeOf(plan));
    return { class: plan.class, plan, reason, warnings, portable: isPortable(catalog, plan) };
  } catch (error) {
    throw error instanceof UnknownName ? explainAbsence(error, catalog, planQuery) : error;
  }
}

/** A broker on request counts only where it is named, or for a default that leads to it. */
function withoutUnrequested(catalog: Catalog, { broker, plan: name }: PlanQuery): Catalog {
  if (broker !== undefined) return catalog;
  const plans = catalog.plans.filter(
    (plan) => !plan.isOnRequest || (name === undefined && isMarkedDefault(plan)),
  );
  const owners = new Set(plans.filter((plan) => plan.isOnRequest).map((plan) => keyOf(plan.class)));
  return {
    ...catalog,
    plans,
    classes: catalog.classes.filter((entry) => !entry.isOnRequest || owners.has(keyOf(entry))),
  };
}

function explainAbsence(error: UnknownName, catalog: Catalog, planQuery: PlanQuery): Failure {
  const [owner] = classesToSearch(catalog.classes, planQuery) ?? [];
  const likeliest = owner ? scopeOf(owner) : planQuery.scope === "namespace" ? "namespace" : "cluster";
  return catalog.gaps.some((gap) => gap.scope === likeliest) ? new CatalogForbidden(likeliest) : error;
}

function decide(catalog: Catalog, planQuery: PlanQuery): Pick<Selection, "plan" | "reason" | "warnings"> {
  if (planQuery.planId !== undefined)
    return { plan: planWithId(catalog, planQuery), reason: undefined, warnings: [] };
  const classes = planQuery.class === undefined ? undefined : classesFor(catalog, planQuery.class, planQuery);
  const ofClass = classes === undefined ? catalog.plans : plansOf(catalog.plans, ...classes);
  const plans = planQuery.type === undefined ? ofClass : plansOfType(ofClass, planQuery.type, classes?.[0]);

  if (planQuery.plan !== undefined) {
    const named = findPlans(
      { classes: classes ?? catalog.classes, plans },
      { ...planQuery, plan: planQuery.plan },
    );
    const plan = onlyOne(named, planQuery.plan);
    if (plan.withdrawn) throw withdrawn(plan.class.withdrawn ? plan.class : plan);
    return { plan, reason: undefined, warnings: [] };
  }

  const subject = classes?.[0] ? titleOf(classes[0]) : `type ${normalType(planQuery.type ?? "")}`;
  const choice = choosePlan(plans);
  const warnings = plans
    .filter((plan) => isMarkedDefault(plan) && plan.withdrawn)
    .map((plan) => `the default ${titleOf(plan)} was withdrawn by its broker, and is skipped`);
  if (choice.outcome !== "chosen")
    throw undecided(subject, choice, { details: [...warnings, ...warningsOfDefaults(catalog, true)] });
  // A plan of this type could be anywhere, the part that the user may not see included.
  for (const { scope } of classes === undefined ? catalog.gaps : []) {
    warnings.push(`you may not read the ${scope}'s catalog, so a default there is not taken into account`);
  }
  const { plan, basis } = choice;
  return { plan, reason: reasonFor(plan, basis, subject), warnings: [...new Set(warnings)] };
}

function planWithId({ plans }: Catalog, planQuery: PlanQuery): PlanEntry {
  const found = plans.filter((plan) => unmetBy(plan, planQuery).length === 0);
  const id = planQuery.planId ?? "";
  if (found.length === 0)
    throw new UnknownName(`no plan has the ID ${JSON.stringify(id)} and the names that were given`);
  const plan = onlyOne(found, id);
  if (plan.withdrawn) throw withdrawn(plan);
  return plan;
}

/** "the default plan of type mysql in namespace shop". */
export function reasonFor(plan: PlanEntry, basis: Basis, subject?: string): string {
  const namespace = namespaceBehind(plan, basis);
  return `the ${basis} plan${subject ? ` of ${subject}` : ""}${namespace ? ` in namespace ${namespace}` : ""}`;
}

function classesFor(catalog: Catalog, name: string, planQuery: PlanQuery): ClassEntry[] {
  const found = findClasses(catalog.classes, name, planQuery);
  // Where several brokers have the class, the namespace's own default settles it.
  const choice = planQuery.plan === undefined ? choosePlan(plansOf(catalog.plans, ...found)) : undefined;
  const isSettled = choice?.outcome === "chosen" && choice.basis === "default";
  const chosen =
    isSettled && (choice.plan.isVirtual || namespaceBehind(choice.plan, "default"))
      ? choice.plan.class
      : onlyOne(found, name);
  if (chosen.withdrawn) throw withdrawn(chosen);
  if (catalog.gaps.some((gap) => gap.of === "plans" && gap.scope === scopeOf(chosen))) {
    throw new CatalogForbidden(scopeOf(chosen));
  }
  return [chosen];
}

/** One plan or more. */
export function plansOfType(plans: PlanEntry[], type: string, owner?: ClassEntry): PlanEntry[] {
  const found = plans.filter((plan) => answersTo(plan, type));
  if (found.length > 0) return found;
  const where = owner === undefined ? "" : ` of ${titleOf(owner)}`;
  throw new UnknownName(`no plan${where} has the type ${JSON.stringify(type)}`, {
    advice: [
      ...didYouMean(normalType(type), plans.filter(isActive).flatMap(typesOf)),
      { say: "List the types:", run: svcat("get", "types") },
    ],
  });
}

export function withdrawn(entry: ClassEntry | PlanEntry): Failure {
  const others =
    entry.noun === "plan"
      ? svcat("get", "plans", "--class", entry.class.name, ...operatorFlagOf(entry))
      : svcat("marketplace", ...operatorFlagOf(entry));
  return new Failure(
    `${titleOf(entry)} was withdrawn by broker ${entry.broker}, and takes no new instances`,
    {
      advice: [{ say: "See what is still on offer:", run: others }],
    },
  );
}

export function undecided(
  subject: string,
  choice: Exclude<Choice, { outcome: "chosen" }>,
  more: Explanation,
): Failure {
  const plans = choice.outcome === "tied" ? choice.plans : [];
  const lines = plans.map((plan) => {
    const facts = [sourceOf(plan), placeOf(plan), priceOf(plan)].filter(Boolean);
    return `${pathOf(plan)} (${facts.join(", ")})`;
  });
  const [first] = plans;
  const advice: Advice[] =
    first === undefined
      ? [{ say: "See what is on offer:", run: svcat("marketplace") }]
      : [
          { say: `Name one with ${new Set(plans.map(pathOf)).size > 1 ? "--plan" : distinction(plans)}.` },
          {
            say: "An admin can choose for everyone, for example:",
            run: svcat("set", "default-plan", ...argumentsOf(first)),
          },
        ];
  return new Undecided(`${subject} has ${whyNoPlan(choice)}`, choice, {
    details: [...shortList(lines), ...(more.details ?? [])],
    advice: more.advice ?? advice,
  });
}

/** The controller counts withdrawn entries too, and never resolves a name that two of them share. */
function isPortable({ classes, plans }: Catalog, plan: PlanEntry): boolean {
  const isNamesake = (entry: ClassEntry | PlanEntry, of: ClassEntry | PlanEntry): boolean =>
    entry.name === of.name && entry.namespace === of.namespace && keyOf(entry) !== keyOf(of);
  return (
    !classes.some((entry) => isNamesake(entry, plan.class)) &&
    !plansOf(plans, plan.class).some((entry) => isNamesake(entry, plan))
  );
}

/** Whether a plan is the one that a request asks for: each part of the request that it does not meet. */
export function unmetBy(plan: PlanEntry, query: PlanQuery): Difference[] {
  const isCalled = (entry: ClassEntry | PlanEntry, name: string): boolean =>
    lookUp([entry], name).length > 0 || entry.formerNames?.includes(name) === true;
  const isPath = (name: string): boolean =>
    [...name.matchAll(/\//g)].some(
      ({ index }) => isCalled(plan.class, name.slice(0, index)) && isCalled(plan, name.slice(index + 1)),
    );
  const checks: [string, string | undefined, string | undefined, (wanted: string) => boolean][] = [
    ["class", plan.class.name, query.class, (name) => isCalled(plan.class, name)],
    ["plan", plan.name, query.plan, (name) => isCalled(plan, name) || isPath(name)],
    ["plan ID", plan.externalId, query.planId, (id) => id === plan.externalId],
    ["type", declaredType(plan), query.type, (type) => answersTo(plan, type)],
    ["broker", plan.broker, query.broker, (name) => name === plan.broker],
    ["scope", scopeOf(plan), query.scope, (name) => name === "all" || name === scopeOf(plan)],
  ];
  return checks.flatMap(([label, present, wanted, isMet]) =>
    wanted === undefined || isMet(wanted) ? [] : [{ path: [label], present, wanted }],
  );
}

/** The plan of this class that `update --plan` names. */
export function planInClass(name: string, owner: ClassEntry, catalog: Catalog): PlanEntry {
  const plans = plansOf(catalog.plans, owner);
  const isPath = name.startsWith(`${owner.name}/`) && !plans.some((plan) => plan.name === name);
  const wanted = { class: owner.kubeName, plan: isPath ? name.slice(owner.name.length + 1) : name };
  return onlyOne(findPlans({ classes: [owner], plans }, wanted), name);
}

/** Throws unless an instance of another plan of its class can move to this one. */
export function requireMovableTo(plan: PlanEntry): void {
  if (!plan.class.planUpdatable) {
    throw new Failure(`${titleOf(plan.class)} does not let an instance change its plan`, {
      advice: [{ say: `Provision a new instance on ${titleOf(plan)}, and move the data over.` }],
    });
  }
  if (plan.withdrawn) throw withdrawn(plan);
}
