import { formatAge } from "../../base/duration.ts";
import {
  aliasesOf,
  type Entry,
  isMarkedDefault,
  isMarkedSuggested,
  type PlanEntry,
  pathOf,
  priceOf,
  scopeOf,
} from "../../catalog/entries.ts";
import { declaredType, typesOf } from "../../catalog/service-types.ts";
import { createdAt } from "../../k8s/objects.ts";
import type { Cell } from "../../render/surface.ts";
import type { Column } from "./print.ts";

/** Plain tags that only stand in for a type are in brackets. */
export function typeCell(entry: Entry): Cell {
  const declared = declaredType(entry);
  if (declared !== undefined) return declared;
  const tags = typesOf(entry);
  return tags.length === 0 ? "" : { text: `(${tags.join(",")})`, tone: "quiet" };
}

export function markCell(plan: PlanEntry): Cell {
  const marks = [
    plan.team?.isDefault && "team-default",
    plan.isDefault && "default",
    isMarkedSuggested(plan) && "suggested",
  ];
  const text = marks.filter(Boolean).join(",");
  return isMarkedDefault(plan) ? { text, tone: "good" } : text;
}

export function originCell(entry: Entry): string {
  return entry.userDefined ? "user-defined" : "broker";
}

export function availabilityCell(entry: Entry): Cell {
  return entry.withdrawn ? { text: "Withdrawn", tone: "bad" } : "Active";
}

export const traitColumns: Column<Entry>[] = [
  { header: "TYPE", cell: typeCell },
  { header: "SCOPE", cell: scopeOf },
  { header: "ORIGIN", cell: originCell },
];

export const offerColumns: Column<PlanEntry>[] = [
  { header: "COST", cell: priceOf },
  { header: "DEFAULT", cell: markCell },
];

/** Only where the entries are of several. */
export function operatorColumns<Row>(rows: Row[], entryOf: (row: Row) => Entry): Column<Row>[] {
  const isMixed = new Set(rows.map((row) => entryOf(row).operator)).size > 1;
  return isMixed ? [{ header: "OPERATOR", cell: (row) => entryOf(row).operator, group: "detail" }] : [];
}

export function statusColumn(isShown: boolean): Column<Entry> {
  return { header: "STATUS", cell: availabilityCell, wide: !isShown };
}

export function identityColumns(now: number): Column<Entry>[] {
  return [
    { header: "ALIASES", cell: (entry) => aliasesOf(entry).join(","), wide: true },
    { header: "KUBE-NAME", cell: (entry) => entry.kubeName, wide: true },
    { header: "EXTERNAL-ID", cell: (entry) => entry.externalId, wide: true },
    {
      header: "AGE",
      cell: (entry) => (entry.isVirtual ? "" : formatAge(now - (createdAt(entry.object) ?? now))),
      wide: true,
    },
  ];
}

/** `class/mysql` or `plan/mysql/small`: a result line's subject, and the line of `-o name`. */
export function labelOfEntry(entry: Entry): string {
  return `${entry.noun}/${pathOf(entry)}`;
}
