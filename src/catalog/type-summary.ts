import { groupBy } from "../base/group-by.ts";
import { compareText } from "../base/words.ts";
import { type Choice, choosePlan } from "./choice.ts";
import { isActive, type PlanEntry } from "./entries.ts";
import { typesOf } from "./service-types.ts";

export interface TypeSummary {
  type: string;
  plans: PlanEntry[];
  choice: Choice;
}

/** Each type that these plans answer to, and what asking for it would give. */
export function summarizeTypes(plans: PlanEntry[]): TypeSummary[] {
  const answers = plans.filter(isActive).flatMap((plan) => typesOf(plan).map((type) => ({ type, plan })));
  return [...groupBy(answers, ({ type }) => type)]
    .map(([type, group]) => {
      const members = group.map(({ plan }) => plan);
      return { type, plans: members, choice: choosePlan(members) };
    })
    .sort((a, b) => compareText(a.type, b.type));
}
