// The cost report as a table, as data and as CSV.

import { formatAge } from "../../base/duration.ts";
import { formatAmount, formatMonthly } from "../../catalog/estimate.ts";
import { labelOfWorkload } from "../../engine/consumers.ts";
import { renderBar } from "../../render/bar.ts";
import type { CsvValue } from "../../render/csv.ts";
import type { Cell, Surface } from "../../render/surface.ts";
import { amountIn, type Grouping, type UsageGroup } from "../../usecases/usage/groups.ts";
import type { UsageRow } from "../../usecases/usage/usage.ts";
import { costAsData } from "../views/cost-data.ts";
import type { Column, View } from "../views/print.ts";

export interface ReportView<Row> extends View<Row> {
  /** Each currency has a column of its own, at the end, so that a column can be summed. */
  csvHeaders: string[];
  csvOf(row: Row): CsvValue[];
}

const barWidth = 24;
const mostConsumersNamed = 2;

export function serviceView(currencies: string[], now: number): ReportView<UsageRow> {
  const nameOf = ({ noun, name }: UsageRow): string => `${noun}/${name}`;
  const sinceOf = ({ since }: UsageRow): string | undefined =>
    since === undefined ? undefined : new Date(since).toISOString();
  const csv: Record<string, (row: UsageRow) => CsvValue> = {
    namespace: (row) => row.namespace,
    name: nameOf,
    operator: (row) => row.operator,
    status: (row) => row.status,
    class: (row) => row.className,
    plan: (row) => row.planName,
    broker: (row) => row.brokerName,
    since: sinceOf,
    bindings: (row) => row.bindings,
    consumers: (row) => consumerLabels(row).join(" "),
    unused: (row) => String(row.isUnused ?? "unknown"),
    unpriced: (row) => row.estimate.unpriced,
    partly_priced: (row) => row.estimate.partlyPriced,
  };
  return {
    nameOf,
    columns: [
      { header: "NAME", cell: nameOf },
      { header: "NAMESPACE", cell: (row) => row.namespace ?? "" },
      { header: "CLASS", cell: (row) => row.className },
      { header: "PLAN", cell: (row) => row.planName },
      {
        header: "STATUS",
        cell: ({ status, isOrphan }) => ({ text: status, tone: isOrphan ? "bad" : undefined }),
      },
      { header: "COST/MONTH", cell: ({ estimate }) => formatMonthly(estimate) },
      { header: "BINDINGS", cell: (row) => String(row.bindings) },
      { header: "USED-BY", cell: consumersCell },
      { header: "AGE", cell: ({ since }) => (since === undefined ? "" : formatAge(now - since)) },
      { header: "BROKER", cell: (row) => row.brokerName, wide: true },
      { header: "OPERATOR", cell: (row) => row.operator, wide: true },
    ],
    objectOf: (row) => ({
      namespace: row.namespace,
      name: nameOf(row),
      operator: row.operator,
      orphan: row.isOrphan,
      status: row.status,
      class: row.className,
      plan: row.planName,
      broker: row.brokerName,
      labels: row.labels,
      since: sinceOf(row),
      cost: costAsData(row, row.estimate),
      bindings: row.bindings,
      consumers: row.workloads.map(({ kind, namespace, name }) => ({ kind: kind.kind, namespace, name })),
      unused: row.isUnused ?? null,
    }),
    csvHeaders: [...Object.keys(csv), ...currencies.map(monthlyHeader)],
    csvOf: (row) => [
      ...Object.values(csv).map((cell) => cell(row)),
      ...currencies.map((currency) => amountIn(row, currency)),
    ],
  };
}

function monthlyHeader(currency: string): string {
  return `monthly_${currency}`;
}

function consumerLabels({ workloads, namespace }: UsageRow): string[] {
  return workloads.map(
    (each) => `${each.namespace === namespace ? "" : `${each.namespace}:`}${labelOfWorkload(each)}`,
  );
}

function consumersCell(row: UsageRow): Cell {
  const labels = consumerLabels(row);
  if (labels.length === 0) return row.isUnused ? "<none>" : { text: "<unknown>", tone: "quiet" };
  const rest = labels.length - mostConsumersNamed;
  return `${labels.slice(0, mostConsumersNamed).join(",")}${rest > 0 ? `,+${rest}` : ""}`;
}

export function groupView(
  by: Grouping,
  groups: UsageGroup[],
  currencies: string[],
  surface: Surface,
): ReportView<UsageGroup> {
  const title = typeof by === "string" ? by : by.label;
  const nameOf = ({ name }: UsageGroup): string => name ?? "<none>";
  return {
    nameOf,
    columns: [
      { header: title.toUpperCase(), cell: nameOf },
      { header: "SERVICES", cell: ({ services }) => String(services) },
      { header: "ORPHANS", cell: ({ orphans }) => String(orphans) },
      { header: "UNUSED", cell: ({ unused }) => String(unused) },
      { header: "UNPRICED", cell: ({ estimate }) => String(estimate.unpriced) },
      ...currencies.flatMap((currency) =>
        amountColumns(currency, groups, barWidth / currencies.length, surface),
      ),
    ],
    objectOf: ({ name = null, estimate: { totals, ...leftOut }, ...counts }) => ({
      name,
      ...counts,
      monthlyTotals: totals,
      ...leftOut,
    }),
    csvHeaders: [
      title,
      "services",
      "orphans",
      "unused",
      "unpriced",
      "partly_priced",
      ...currencies.map(monthlyHeader),
    ],
    csvOf: (group) => [
      group.name,
      group.services,
      group.orphans,
      group.unused,
      group.estimate.unpriced,
      group.estimate.partlyPriced,
      ...currencies.map((currency) => amountIn(group, currency)),
    ],
  };
}

/** Currencies cannot be compared, so each has bars of its own. A pipe gets none. */
function amountColumns(
  currency: string,
  groups: UsageGroup[],
  width: number,
  surface: Surface,
): Column<UsageGroup>[] {
  const amountOf = (group: UsageGroup): number => amountIn(group, currency) ?? 0;
  const amount: Column<UsageGroup> = {
    header: `${currency}/MONTH`,
    cell: (group) => formatAmount(amountOf(group)),
  };
  if (surface.width === undefined) return [amount];
  const largest = groups.reduce((most, group) => Math.max(most, amountOf(group)), 0);
  return [amount, { header: "", cell: (group) => renderBar(amountOf(group) / largest, width) }];
}
