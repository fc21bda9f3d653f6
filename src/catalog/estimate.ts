// What several services cost together in a month, at list prices.

import { memoize } from "../base/memoize.ts";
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
  return sumEstimates(estimateEach(services));
}

/** One for each service. Their currencies are chosen together, so that any of them add up to a part of the whole. */
export function estimateEach(services: Priced[]): Estimate[] {
  const read = services.map(({ costs, free }) => {
    const charges = chargesOf(costs);
    const recurring = charges.map((charge) => charge.flatMap(perMonth)).filter(({ length }) => length > 0);
    const isUnpriced = recurring.length === 0 && (charges.length > 0 || !free);
    return { recurring, isUnpriced, isPartlyPriced: !isUnpriced && recurring.length < charges.length };
  });
  const choose = currencyChooser(read.flatMap(({ recurring }) => recurring));
  return read.map(({ recurring, isUnpriced, isPartlyPriced }) => ({
    totals: sumByCurrency(recurring.flatMap(choose)),
    unpriced: Number(isUnpriced),
    partlyPriced: Number(isPartlyPriced),
  }));
}

export function sumEstimates(estimates: Estimate[]): Estimate {
  return {
    totals: sumByCurrency(estimates.flatMap(({ totals }) => totals)),
    unpriced: estimates.reduce((sum, { unpriced }) => sum + unpriced, 0),
    partlyPriced: estimates.reduce((sum, { partlyPriced }) => sum + partlyPriced, 0),
  };
}

/** More is no price that anyone pays, and a sum of such could overflow. */
const largestPrice = 1e15;

function perMonth(cost: Cost): Cost[] {
  const period = periodOf(cost);
  const amount = period ? cost.amount * (hoursInMonth / period.hours) : Number.NaN;
  return Math.abs(amount) < largestPrice ? [{ amount, currency: cost.currency, unit: "MONTHLY" }] : [];
}

/** Each charge in the currency that most charges can be paid in. On a tie, that is USD, which most brokers state. */
function currencyChooser(charges: Cost[][]): (charge: Cost[]) => Cost[] {
  const uses = new Map<string, number>();
  for (const { currency } of charges.flat()) uses.set(currency, (uses.get(currency) ?? 0) + 1);
  const weight = ({ currency }: Cost): number => (uses.get(currency) ?? 0) + (currency === "USD" ? 0.5 : 0);
  return (charge) =>
    charge.toSorted((a, b) => weight(b) - weight(a) || compareText(a.currency, b.currency)).slice(0, 1);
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
  return formatEstimate(estimateMonthly(services), "instance");
}

/** Empty when all are free. */
export function formatEstimate({ totals, unpriced, partlyPriced }: Estimate, noun: string): string {
  const sum = listOf(totals.map(({ amount, currency }) => `${formatAmount(amount)} ${currency}/month`));
  const rest = listOf([
    ...(unpriced > 0 ? [`${count(unpriced, noun)} with no monthly price`] : []),
    ...(partlyPriced > 0 ? [`other charges on ${count(partlyPriced, noun)}`] : []),
  ]);
  return sum === "" ? rest && `unknown, for ${rest}` : `an estimated ${sum}${rest && `, plus ${rest}`}`;
}

/** One service's month: "99 USD", "free", "unknown", and "99 USD+" where it has further charges. */
export function formatMonthly({ totals, unpriced, partlyPriced }: Estimate): string {
  const sum = totals.map(({ amount, currency }) => `${formatAmount(amount)} ${currency}`).join(", ");
  if (sum === "") return unpriced > 0 ? "unknown" : "free";
  return partlyPriced > 0 ? `${sum}+` : sum;
}

export function formatAmount(amount: number): string {
  if (Math.abs(amount) < 0.01) return String(Number(amount.toPrecision(2)));
  return twoDecimals().format(amount).replace(/\.00$/, "");
}

const twoDecimals = memoize(
  () => new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 }),
);
