// What several services cost together in a month, at list prices.

import { compareText, count, listOf } from "../base/words.ts";
import { type Cost, chargesOf, formatPrice, hoursInMonth, type Priced, periodOf } from "./costs.ts";

export interface Estimate {
  /** One for each currency. No charge is in two of them, so they add up. */
  totals: Cost[];
  /** Services that may cost money, and add nothing to the totals. */
  unpriced: number;
  /** Services in the totals that have further charges, such as by usage. */
  partlyPriced: number;
}

/** Give each service once, and no bindings: it is the instance that costs money. */
export function estimateMonthly(services: Priced[]): Estimate {
  const recurring: Cost[][] = [];
  let unpriced = 0;
  let partlyPriced = 0;
  for (const { costs, free } of services) {
    const charges = chargesOf(costs);
    const converted = charges.map((charge) => charge.flatMap(perMonth)).filter(({ length }) => length > 0);
    for (const charge of converted) recurring.push(charge);
    if (converted.length === 0 && (charges.length > 0 || !free)) unpriced++;
    else if (converted.length < charges.length) partlyPriced++;
  }
  return { totals: sumByCurrency(inFewCurrencies(recurring)), unpriced, partlyPriced };
}

function perMonth(cost: Cost): Cost[] {
  const period = periodOf(cost);
  const amount = period ? cost.amount * (hoursInMonth / period.hours) : Number.NaN;
  return Number.isFinite(amount) ? [{ amount, currency: cost.currency, unit: "MONTHLY" }] : [];
}

/** Each charge in the currency that most charges can be paid in. On a tie, that is USD, which most brokers state. */
function inFewCurrencies(charges: Cost[][]): Cost[] {
  const uses = new Map<string, number>();
  for (const { currency } of charges.flat()) uses.set(currency, (uses.get(currency) ?? 0) + 1);
  const weight = ({ currency }: Cost): number => (uses.get(currency) ?? 0) + (currency === "USD" ? 0.5 : 0);
  return charges.flatMap((charge) =>
    [...charge].sort((a, b) => weight(b) - weight(a) || compareText(a.currency, b.currency)).slice(0, 1),
  );
}

function sumByCurrency(costs: Cost[]): Cost[] {
  const sums = new Map<string, number>();
  for (const { currency, amount } of costs) sums.set(currency, (sums.get(currency) ?? 0) + amount);
  return [...sums]
    .sort(([a], [b]) => compareText(a, b))
    .map(([currency, sum]) => ({ amount: Number(sum.toPrecision(12)), currency, unit: "MONTHLY" }));
}

/**
 * "an estimated 1,464 USD/month, plus 1 instance with no monthly price".
 * Empty when none of the services is known to cost anything.
 */
export function formatTotal(services: Priced[]): string {
  if (services.every((service) => formatPrice(service) === "")) return "";
  const { totals, unpriced, partlyPriced } = estimateMonthly(services);
  const sum = listOf(totals.map(({ amount, currency }) => `${formatAmount(amount)} ${currency}/month`));
  const rest = listOf([
    ...(unpriced > 0 ? [`${count(unpriced, "instance")} with no monthly price`] : []),
    ...(partlyPriced > 0 ? [`other charges on ${count(partlyPriced, "instance")}`] : []),
  ]);
  return sum === "" ? `unknown, for ${rest}` : `an estimated ${sum}${rest && `, plus ${rest}`}`;
}

function formatAmount(amount: number): string {
  if (Math.abs(amount) < 0.01) return String(Number(amount.toPrecision(2)));
  return amount
    .toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 })
    .replace(/\.00$/, "");
}
