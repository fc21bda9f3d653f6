import { type JsonObject, objectAt, objectsAt, textAt } from "../base/values.ts";

export interface Cost extends JsonObject {
  amount: number;
  /** Upper case. */
  currency: string;
  /** The broker's own text, such as MONTHLY. */
  unit: string;
}

/** From a plan's OSB metadata. An entry that names several currencies is one price, stated in each. */
export function readCosts(metadata: unknown): Cost[] {
  return objectsAt(metadata, "costs").flatMap((entry) =>
    Object.entries(objectAt(entry, "amount") ?? {}).flatMap(([currency, amount]) =>
      typeof amount === "number" && Number.isFinite(amount)
        ? [{ amount, currency: currency.toUpperCase(), unit: textAt(entry, "unit") ?? "" }]
        : [],
    ),
  );
}

export function isMonthly(cost: Cost): boolean {
  return /^(monthly|(per |\/)?month)$/i.test(cost.unit.trim());
}

function formatCost(cost: Cost): string {
  const price = `${Number(cost.amount.toPrecision(12))} ${cost.currency}`;
  if (isMonthly(cost)) return `${price}/month`;
  return cost.unit === "" ? price : `${price} (${cost.unit})`;
}

export function formatCosts(costs: Cost[]): string {
  return costs.map(formatCost).join(", ");
}

/** One total for each currency. Costs by usage or in other units cannot be added up, and are left out. */
export function monthlyTotals(costs: Cost[]): Cost[] {
  const totals = new Map<string, number>();
  for (const { currency, amount } of costs.filter(isMonthly)) {
    totals.set(currency, (totals.get(currency) ?? 0) + amount);
  }
  return [...totals.keys()].sort().map((currency) => ({
    amount: Number((totals.get(currency) ?? 0).toPrecision(12)),
    currency,
    unit: "MONTHLY",
  }));
}
