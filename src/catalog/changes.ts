// What differs between two readings of one broker's catalog.

import { type Catalog, type Entry, isActive, priceOf, titleOf } from "./entries.ts";
import type { OfferedClass } from "./offered.ts";
import { isEqual } from "./parameters/compare.ts";

export interface CatalogChange {
  entry: Entry;
  result: "added" | "removed" | "changed";
  details: string[];
}

export function changesBetween(before: Catalog, after: Catalog): CatalogChange[] {
  const index = ({ classes, plans }: Catalog): Map<string, Entry> =>
    new Map(
      [...classes, ...plans].filter(isActive).map((entry) => [`${entry.noun} ${entry.kubeName}`, entry]),
    );
  const [earlier, later] = [index(before), index(after)];
  const present = [...later].flatMap(([key, entry]): CatalogChange[] => {
    const former = earlier.get(key);
    if (former === undefined)
      return [{ entry, result: "added", details: entry.noun === "plan" ? [priceOf(entry)] : [] }];
    const details = differencesOf(former, entry);
    return details.length > 0 ? [{ entry, result: "changed", details }] : [];
  });
  const removed = [...earlier].filter(([key]) => !later.has(key)).map(([, entry]) => entry);
  return [...removed.map((entry): CatalogChange => ({ entry, result: "removed", details: [] })), ...present];
}

function differencesOf(before: Entry, after: Entry): string[] {
  const shown = (entry: Entry): Record<string, string> => ({
    name: entry.name,
    bindable: String(entry.bindable),
    ...(entry.noun === "plan"
      ? { cost: priceOf(entry) }
      : { tags: entry.tags.join(",") || "none", "plan can change": String(entry.planUpdatable) }),
  });
  const now = shown(after);
  const hasOtherSchemas =
    before.noun === "plan" && after.noun === "plan" && !isEqual(before.schemas, after.schemas);
  return [
    ...Object.entries(shown(before)).flatMap(([label, value]) =>
      value === now[label] ? [] : [`${label} ${value} -> ${now[label]}`],
    ),
    ...(before.description === after.description ? [] : ["description"]),
    ...(hasOtherSchemas ? ["parameters"] : []),
  ];
}

export function describeCatalogChange({ entry, result, details }: CatalogChange): string {
  return `${titleOf(entry)} ${result}${details.length > 0 ? `: ${details.join("; ")}` : ""}`;
}

/** Notes on each renamed class and plan the names that it has had. */
export function withFormerNames(before: OfferedClass[], after: OfferedClass[]): OfferedClass[] {
  type Named = Pick<OfferedClass, "id" | "name" | "formerNames">;
  const noting = (all: Named[]): (<T extends Named>(now: T) => T) => {
    const byId = new Map(all.map((each) => [each.id, each]));
    return (now) => {
      const former = byId.get(now.id);
      const names = former ? [former.name, ...(former.formerNames ?? [])] : [];
      return { ...now, formerNames: names.filter((name) => name !== now.name) };
    };
  };
  const [noteClass, notePlan] = [noting(before), noting(before.flatMap(({ plans }) => plans))];
  return after.map((each) => ({ ...noteClass(each), plans: each.plans.map(notePlan) }));
}
