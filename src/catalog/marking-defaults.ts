// Which plans lose their mark when another is made the default. Provisioning breaks no tie: see choice.ts.

import { compareText } from "../base/words.ts";
import { uidOf } from "../k8s/objects.ts";
import { keyOf, type PlanEntry, titleOf } from "./entries.ts";
import { declaredType } from "./service-types.ts";

/** What two plans cannot both be the default of. A plain tag is too loose to unseat anything. */
export function conflictBetween(a: PlanEntry, b: PlanEntry): string | undefined {
  if (a.namespace !== b.namespace || a.operator !== b.operator || keyOf(a) === keyOf(b)) return undefined;
  const coversOther = a.class.name === b.class.name && [a, b].some(({ stored, broker }) => stored && !broker);
  if (coversOther || keyOf(a.class) === keyOf(b.class)) return titleOf(a.class);
  const type = declaredType(a);
  return type !== undefined && type === declaredType(b) ? `type ${type}` : undefined;
}

/** The marked plans that compete with this one. */
export function conflictingDefaults(plan: PlanEntry, plans: PlanEntry[]): PlanEntry[] {
  return plans.filter((other) => other.isDefault && conflictBetween(plan, other) !== undefined);
}

/** The rank with which a plan beats the conflicting defaults: its own, if that does already. */
export function winningRank(plan: PlanEntry, conflicts: PlanEntry[]): number {
  if (plan.isDefault && conflicts.every((conflict) => conflict.rank < plan.rank)) return plan.rank;
  return Math.max(0, ...conflicts.map((conflict) => conflict.rank)) + 1;
}

/**
 * The marked plans that keep their mark, highest first: by rank, then by UID. Every racer who sees the same
 * plans gets the same answer, and the highest of all is never unmarked, so a race leaves one default.
 */
export function winnersAmong(plans: PlanEntry[]): PlanEntry[] {
  const ranked = plans
    .filter((plan) => plan.isDefault)
    .sort((a, b) => b.rank - a.rank || compareText(uidOf(b.object), uidOf(a.object)));
  const winners: PlanEntry[] = [];
  for (const plan of ranked) if (conflictingDefaults(plan, winners).length === 0) winners.push(plan);
  return winners;
}
