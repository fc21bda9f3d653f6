import { maskedSetting } from "../../catalog/default-secrets.ts";
import { settingLabels } from "../../catalog/edits.ts";
import { aliasesOf, type Entry, type PlanEntry, scopeOf, settingsLayersOf } from "../../catalog/entries.ts";
import type { Section } from "../../render/details.ts";
import { filled } from "../../render/details.ts";
import type { Cell } from "../../render/surface.ts";
import { availabilityCell, originCell, typeCell } from "./catalog-cells.ts";

export type Field = [label: string, value: Cell];

export function yesOrNo(value: boolean): string {
  return value ? "yes" : "no";
}

/** The head of a description, with the fields that only this sort of entry has. Empty ones are left out. */
export function summarySection(entry: Entry, own: Field[]): Section {
  const fields: Field[] = [
    ["Name", entry.name],
    ["Aliases", aliasesOf(entry).join(", ")],
    ["Description", entry.description],
    ["Type", typeCell(entry)],
    ...own,
    ["Bindable", yesOrNo(entry.bindable)],
    ["Status", availabilityCell(entry)],
    ["Broker", entry.broker],
    ["Operator", entry.isVirtual ? entry.operator : ""],
    ["Scope", scopeOf(entry)],
    ["Namespace", entry.namespace ?? ""],
    ["Origin", originCell(entry)],
    ["Kubernetes name", entry.isVirtual ? "" : entry.kubeName],
    ["External ID", entry.externalId],
    ...entry.damage.map(({ problem }): Field => ["Damaged", { text: problem, tone: "bad" }]),
  ];
  return { fields: filled(fields) };
}

/** The stored defaults in the order in which they apply. The schemas of `plans` say what is secret. */
export function defaultsSections(described: Entry, plans: PlanEntry[], showSecrets: boolean): Section[] {
  return (["provisionParameters", "bindParameters", "secretTransforms"] as const).flatMap((name) =>
    settingsLayersOf(described).flatMap(({ entry, settings }) => {
      const owner = described.noun === "plan" ? ` of the ${entry.noun}` : "";
      const team = settings === entry.team?.settings ? ` in namespace ${entry.team.namespace}` : "";
      const data = showSecrets ? settings[name] : maskedSetting(entry, name, settings, plans);
      return data === undefined ? [] : [{ title: `Default ${settingLabels[name]}${owner}${team}`, data }];
    }),
  );
}
