import type { Priced } from "../../catalog/costs.ts";
import { type Estimate, estimateMonthly } from "../../catalog/estimate.ts";

/** One service's cost under `-o json`: what it comes to in a month, and the prices that the plan states. */
export function costAsData(priced: Priced, estimate: Estimate = estimateMonthly([priced])): object {
  return {
    monthly: estimate.totals,
    unpriced: estimate.unpriced > 0,
    partlyPriced: estimate.partlyPriced > 0,
    prices: priced.costs,
  };
}
