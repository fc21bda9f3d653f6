import { type JsonObject, objectAt, objectsAt, textAt } from "../base/values.ts";

export interface Cost extends JsonObject {
  amount: number;
  /** Upper case. */
  currency: string;
  /** The broker's own text, such as MONTHLY. */
  unit: string;
}

/** A plan, or a service on one. */
export interface Priced {
  costs: Cost[];
  /** Undefined when the plan is not known. */
  free?: boolean;
}

interface Period {
  name: string;
  pattern: RegExp;
  hours: number;
}

export const hoursInMonth = 730;

const periods: Period[] = [
  { name: "hour", pattern: /^(hourly|hour|hr)$/, hours: 1 },
  { name: "day", pattern: /^(daily|day)$/, hours: 24 },
  { name: "week", pattern: /^(weekly|week)$/, hours: 7 * 24 },
  { name: "month", pattern: /^(monthly|month)$/, hours: hoursInMonth },
  { name: "year", pattern: /^(yearly|year|annually|annual|annum)$/, hours: 12 * hoursInMonth },
];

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

/** For costs that were stored, in a snapshot or a record. */
export function isCost(value: JsonObject): value is Cost {
  const { amount, currency, unit } = value;
  return Number.isFinite(amount) && typeof currency === "string" && typeof unit === "string";
}

/** Undefined for a price by usage, or a single fee. */
export function periodOf({ unit }: Cost): Period | undefined {
  const word = unit.toLowerCase().replace(/^\s*(per[ _-]|\/)/, "");
  return periods.find(({ pattern }) => pattern.test(word.trim()));
}

export const priceExample = "30 EUR/month";

/** A price as admins give it, and as it is printed: `30 EUR/month`. With no period, it is a month's. */
export function parsePrice(text: string): Cost | undefined {
  const [, amount, currency, unit = "month"] =
    /^(\d{1,12}(?:\.\d{1,12})?) ?([a-z]{3})(?:\/([a-z]+))?$/i.exec(text.trim()) ?? [];
  const cost = currency ? { amount: Number(amount), currency: currency.toUpperCase(), unit } : undefined;
  return cost && periodOf(cost) && cost;
}

/**
 * Each charge, as the currencies that it can be paid in. Records store costs as one flat list,
 * so neighbours with the same unit and different currencies are taken for one charge.
 */
export function chargesOf(costs: Cost[]): Cost[][] {
  const charges: Cost[][] = [];
  const currencies = new Set<string>();
  for (const cost of costs) {
    const last = charges.at(-1);
    if (last?.[0]?.unit === cost.unit && !currencies.has(cost.currency)) last.push(cost);
    else {
      charges.push([cost]);
      currencies.clear();
    }
    currencies.add(cost.currency);
  }
  return charges;
}

function formatCost(cost: Cost): string {
  const price = `${Number(cost.amount.toPrecision(12))} ${cost.currency}`;
  const period = periodOf(cost);
  if (period) return `${price}/${period.name}`;
  return cost.unit === "" ? price : `${price} (${cost.unit})`;
}

export function formatCosts(costs: Cost[]): string {
  return chargesOf(costs)
    .map((charge) => charge.map(formatCost).join(" or "))
    .join(", ");
}

/** "paid" where the broker charges and names no price. Empty for what is free or not known. */
export function formatPrice({ costs, free }: Priced): string {
  return formatCosts(costs) || (free === false ? "paid" : "");
}
