import { type Advice, svcat } from "../base/advice.ts";
import { type Explanation, Failure } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { shortList } from "../base/words.ts";
import { type Choice, choosePlan, whyNoPlan } from "./choice.ts";
import {
  argumentsOf,
  type Catalog,
  type ClassEntry,
  isActive,
  keyOf,
  type PlanEntry,
  pathOf,
  placeOf,
  plansOf,
  priceOf,
  type ScopeName,
  scopeOf,
  titleOf,
} from "./entries.ts";
import {
  classesNamedBy,
  findClasses,
  findPlans,
  lookUp,
  type Naming,
  onlyOne,
  UnknownName,
} from "./lookup.ts";
import { answersTo, normalType, typesOf } from "./service-types.ts";

/** What a user asks for. At least one of `class`, `plan` and `type` is given. */
export interface PlanQuery extends Naming {
  class?: string;
  plan?: string;
  type?: string;
  broker?: string;
  scope?: ScopeName | "all";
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
    classes: catalog.classes.filter((entry) => isWithin(entry, part)),
    plans: catalog.plans.filter((entry) => isWithin(entry, part)),
    gaps: catalog.gaps,
  };
}

/** A mistyped `--broker` would otherwise look like a class that does not exist. */
export function requireBroker({ classes, plans }: Catalog, { broker }: Pick<PlanQuery, "broker">): void {
  const brokers = new Set([...classes, ...plans].map((entry) => entry.broker));
  if (broker === undefined || brokers.has(broker)) return;
  throw new UnknownName(`no class comes from a broker named ${JSON.stringify(broker)}`, {
    advice: [...didYouMean(broker, brokers), { say: "List the brokers:", run: svcat("get", "brokers") }],
  });
}

/** The active plan that a new instance gets, from the catalog as one namespace sees it. */
export function selectFrom(catalog: Catalog, planQuery: PlanQuery): Selection {
  try {
    requireBroker(catalog, planQuery);
    const { plan, reason, warnings } = decide(within(catalog, planQuery), planQuery);
    // Without its class, a plan's name, type and defaults are only half known.
    if (catalog.gaps.some((gap) => gap.scope === scopeOf(plan))) throw new CatalogForbidden(scopeOf(plan));
    return { class: plan.class, plan, reason, warnings, portable: isPortable(catalog, plan) };
  } catch (error) {
    throw error instanceof UnknownName ? explainAbsence(error, catalog, planQuery) : error;
  }
}

function explainAbsence(error: UnknownName, catalog: Catalog, planQuery: PlanQuery): Failure {
  const [owner] = classesToSearch(catalog.classes, planQuery) ?? [];
  const likeliest = owner ? scopeOf(owner) : planQuery.scope === "namespace" ? "namespace" : "cluster";
  return catalog.gaps.some((gap) => gap.scope === likeliest) ? new CatalogForbidden(likeliest) : error;
}

function decide(catalog: Catalog, planQuery: PlanQuery): Pick<Selection, "plan" | "reason" | "warnings"> {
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
    .filter((plan) => plan.isDefault && plan.withdrawn)
    .map((plan) => `the default ${titleOf(plan)} was withdrawn by its broker, and is skipped`);
  if (choice.outcome !== "chosen") throw undecided(subject, choice, { details: warnings });
  // A plan of this type could be anywhere, the part that the user may not see included.
  for (const { scope } of classes === undefined ? catalog.gaps : []) {
    warnings.push(`you may not read the ${scope}'s catalog, so a default there is not taken into account`);
  }
  const { plan, basis } = choice;
  const place = plan.namespace === undefined ? "" : ` ${placeOf(plan)}`;
  return { plan, reason: `the ${basis} plan of ${subject}${place}`, warnings: [...new Set(warnings)] };
}

function classesFor(catalog: Catalog, name: string, planQuery: PlanQuery): ClassEntry[] {
  const found = findClasses(catalog.classes, name, planQuery);
  // Where the cluster and the namespace each have the class, the namespace's own default settles it.
  const [local, ...otherLocal] = found.filter((entry) => scopeOf(entry) === "namespace");
  const isSettled =
    planQuery.plan === undefined &&
    local !== undefined &&
    otherLocal.length === 0 &&
    plansOf(catalog.plans, local).some((plan) => plan.isDefault && isActive(plan));
  const chosen = isSettled ? local : onlyOne(found, name);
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
    entry.noun === "plan" ? svcat("get", "plans", "--class", entry.class.name) : svcat("marketplace");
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
    const facts = [`broker ${plan.broker}`, placeOf(plan), priceOf(plan)].filter(Boolean);
    return `${pathOf(plan)} (${facts.join(", ")})`;
  });
  const [first] = plans;
  const advice: Advice[] =
    first === undefined
      ? [{ say: "See what is on offer:", run: svcat("marketplace") }]
      : [
          { say: "Name one with --plan." },
          {
            say: "An admin can choose for everyone, for example:",
            run: svcat("set", "default-plan", ...argumentsOf(first)),
          },
        ];
  return new Failure(`${subject} has ${whyNoPlan(choice)}`, {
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
