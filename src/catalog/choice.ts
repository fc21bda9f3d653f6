import { isActive, type PlanEntry, scopeOf } from "./entries.ts";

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
    ["default", nearest(active.filter((plan) => plan.isDefault))],
    ["suggested", nearest(active.filter((plan) => plan.isSuggested))],
    ["only", active],
  ];
  for (const [basis, [plan, ...others]] of claims) {
    if (plan === undefined) continue;
    if (others.length === 0) return { outcome: "chosen", plan, basis };
    return { outcome: "tied", plans: [plan, ...others], basis };
  }
  return { outcome: "none" };
}

function nearest(marked: PlanEntry[]): PlanEntry[] {
  const local = marked.filter((plan) => scopeOf(plan) === "namespace");
  return local.length > 0 ? local : marked;
}

/** Why no plan was chosen, as a fragment that follows "has". */
export function whyNoPlan(choice: Exclude<Choice, { outcome: "chosen" }>): string {
  if (choice.outcome === "none") return "no active plan";
  const { length } = choice.plans;
  return choice.basis === "only" ? `${length} plans and no default` : `${length} ${choice.basis} plans`;
}
