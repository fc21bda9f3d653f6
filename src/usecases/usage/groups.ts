import { groupBy } from "../../base/group-by.ts";
import { compareText } from "../../base/words.ts";
import { type Estimate, sumEstimates } from "../../catalog/estimate.ts";
import type { UsageRow } from "./usage.ts";

const fields = {
  namespace: ({ namespace }) => namespace,
  class: ({ className }) => className,
  // Every class has a plan called "small".
  plan: ({ className, planName }) => [className, planName].filter(Boolean).join("/"),
  broker: ({ brokerName }) => brokerName,
} satisfies Record<string, (row: UsageRow) => string | undefined>;

export type Grouping = keyof typeof fields | { label: string };
export const groupingFields = Object.keys(fields) as (keyof typeof fields)[];

export interface UsageGroup {
  /** Undefined for the services that have no such value. */
  name: string | undefined;
  services: number;
  orphans: number;
  unused: number;
  estimate: Estimate;
}

/** The dearest first, by one currency after the other. */
export function groupUsage(rows: UsageRow[], by: Grouping): UsageGroup[] {
  const groupOf = (row: UsageRow): string | undefined => {
    const value = typeof by === "string" ? fields[by](row) : row.labels[by.label];
    return typeof value === "string" && value !== "" ? value : undefined;
  };
  const groups = [...groupBy(rows, groupOf)].map(([name, members]) => ({
    name,
    services: members.length,
    orphans: members.filter(({ isOrphan }) => isOrphan).length,
    unused: members.filter(({ isUnused }) => isUnused).length,
    estimate: sumEstimates(members.map(({ estimate }) => estimate)),
  }));
  const currencies = currenciesOf(groups);
  return groups.sort(
    (a, b) =>
      currencies.map((each) => (amountIn(b, each) ?? 0) - (amountIn(a, each) ?? 0)).find(Boolean) ??
      compareText(a.name ?? "", b.name ?? ""),
  );
}

type Estimated = { estimate: Estimate };

export function currenciesOf(items: Estimated[]): string[] {
  return sumEstimates(items.map(({ estimate }) => estimate)).totals.map(({ currency }) => currency);
}

export function amountIn({ estimate }: Estimated, currency: string): number | undefined {
  return estimate.totals.find((total) => total.currency === currency)?.amount;
}
