import { preferring } from "../base/preferring.ts";
import { isActive, isMarkedDefault, isMarkedSuggested, type PlanEntry, pathOf, scopeOf } from "./entries.ts";

export type Basis = "default" | "suggested" | "only";

export type Choice =
  | { outcome: "chosen"; plan: PlanEntry; basis: Basis }
  /** Several plans have the same claim. With the basis "only", none is marked at all. */
  | { outcome: "tied"; plans: PlanEntry[]; basis: Basis }
  | { outcome: "none" };

/**
 * Among active plans: the default, else the suggested plan, else the only one. A tie is never broken, since
 * the wrong plan costs money. A namespace's mark beats the cluster's mark of the same sort.
 */
export function choosePlan(plans: PlanEntry[]): Choice {
  const active = plans.filter(isActive);
  const claims: [Basis, PlanEntry[]][] = [
    ["default", nearest(active.filter(isMarkedDefault), "default")],
    ["suggested", nearest(active.filter(isMarkedSuggested), "suggested")],
    ["only", active],
  ];
  for (const [basis, [plan, ...others]] of claims) {
    if (plan === undefined) continue;
    if (others.length === 0) return { outcome: "chosen", plan, basis };
    return { outcome: "tied", plans: [plan, ...others], basis };
  }
  return { outcome: "none" };
}

/** The namespace whose mark gives a plan this claim. Undefined when it is the cluster's. */
export function namespaceBehind(plan: PlanEntry, basis: Basis): string | undefined {
  const { team } = plan;
  if (basis === "default" ? team?.isDefault : basis === "suggested" && team?.settings.suggested)
    return team?.namespace;
  // The cluster's settings reach a namespace's own broker by name.
  return plan.isVirtual && !plan.stored && basis !== "only" ? undefined : plan.namespace;
}

function nearest(marked: PlanEntry[], basis: Basis): PlanEntry[] {
  const near = preferring(marked, (plan) => namespaceBehind(plan, basis) !== undefined);
  // One mark may reach the same plan of several brokers.
  const [first] = near;
  const isOnePlan = near.every(
    (plan) => plan.isVirtual && plan.operator === first?.operator && pathOf(plan) === pathOf(first),
  );
  if (!isOnePlan) return near;
  return preferring(
    near,
    (plan) => !plan.isOnRequest,
    (plan) => scopeOf(plan) === "namespace",
  );
}

/** Why no plan was chosen, as a fragment that follows "has". */
export function whyNoPlan(choice: Exclude<Choice, { outcome: "chosen" }>): string {
  if (choice.outcome === "none") return "no active plan";
  const { length } = choice.plans;
  return choice.basis === "only" ? `${length} plans and no default` : `${length} ${choice.basis} plans`;
}
