import { formatAge } from "../../base/duration.ts";
import { formatPrice } from "../../catalog/costs.ts";
import { classNameOf, planNameOf, serviceTypeOf } from "../../engine/summaries.ts";
import type { Role } from "../../operators/interface/kinds.ts";
import { formatDeletionPolicy } from "../../operators/interface/retention.ts";
import type { Row } from "../../usecases/get/rows.ts";
import type { Noun } from "../flags/nouns.ts";
import type { Column } from "../views/print.ts";
import { statusCell } from "../views/status-cell.ts";

const externalId: Column<Row> = {
  header: "EXTERNAL-ID",
  cell: ({ facts }) => facts.externalId ?? "",
  wide: true,
};

/** Between NAMESPACE and STATUS, as in Go svcat. */
const leading: Partial<Record<Role, Column<Row>[]>> = {
  instance: [
    { header: "CLASS", cell: classNameOf },
    { header: "PLAN", cell: planNameOf },
  ],
  binding: [{ header: "INSTANCE", cell: ({ facts }) => facts.instance?.name ?? "" }],
  broker: [{ header: "URL", cell: ({ facts }) => facts.url ?? "" }],
};

const deletionPolicy: Column<Row> = {
  header: "DELETION-POLICY",
  cell: ({ facts }) => formatDeletionPolicy(facts.deletionPolicy),
  wide: true,
};

const cost: Column<Row> = { header: "COST", cell: ({ offering }) => (offering ? formatPrice(offering) : "") };

const trailing: Partial<Record<Role, Column<Row>[]>> = {
  instance: [externalId, deletionPolicy, { header: "TYPE", cell: serviceTypeOf, wide: true }, cost],
  binding: [externalId, { header: "SECRET", cell: ({ facts }) => facts.secretName ?? "", wide: true }],
  accessory: [externalId, deletionPolicy],
};

export function columnsFor(
  { role, isDiscovered }: Noun,
  now: () => number,
  extras: { operator: boolean; cause: boolean; cost?: boolean },
): Column<Row>[] {
  const operator: Column<Row> = { header: "OPERATOR", cell: (row) => row.operator.id };
  const cause: Column<Row> = { header: "CAUSE", cell: (row) => row.cause ?? "" };
  return [
    { header: "NAME", cell: ({ kind, name }) => (isDiscovered ? `${kind.noun}/${name}` : name) },
    { header: "NAMESPACE", cell: ({ namespace }) => namespace ?? "" },
    ...(leading[role] ?? []),
    {
      header: "STATUS",
      cell: (row) => (row.gone ? { text: "Deleted", tone: "quiet" } : statusCell(row, now())),
    },
    ...(extras.operator ? [operator] : []),
    ...(extras.cause ? [cause] : []),
    {
      header: "AGE",
      cell: ({ createdAt }) => (createdAt === undefined ? "" : formatAge(now() - createdAt)),
      wide: true,
    },
    ...(trailing[role] ?? []).map((column) => (column === cost ? { ...cost, wide: !extras.cost } : column)),
  ];
}
