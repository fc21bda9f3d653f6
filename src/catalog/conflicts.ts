import { groupBy } from "../base/group-by.ts";
import { compareText } from "../base/words.ts";
import { type Choice, choosePlan } from "./choice.ts";
import { type Catalog, type Entry, isActive, keyOf, nameAndAliases, type PlanEntry } from "./entries.ts";
import { typesOf } from "./service-types.ts";

export interface AliasClash {
  entry: Entry;
  alias: string;
  /** Has the alias as its name, which wins, or as an alias too, which makes it ambiguous. */
  other: Entry;
}

/** A class's names count within its scope, and a plan's within its class. */
export function aliasClashes({ classes, plans }: Catalog): AliasClash[] {
  const slot = (entry: Entry, name: string): string =>
    JSON.stringify([entry.noun === "plan" ? keyOf(entry.class) : scopeKey(entry), name]);
  const scopeKey = ({ operator, namespace, stored }: Entry): unknown[] => [
    operator,
    namespace,
    stored?.isBorrowed === true,
  ];
  // A class that is stored for every broker is the same class as each broker's own.
  const isSame = (a: Entry, b: Entry): boolean =>
    a === b || (a.name === b.name && [a, b].some(({ stored, broker }) => stored && !broker));
  const active: Entry[] = [...classes, ...plans].filter(isActive);
  const claims = active.flatMap((entry) => nameAndAliases(entry).map((name) => ({ entry, name })));
  const holders = groupBy(claims, ({ entry, name }) => slot(entry, name));
  return active.flatMap((entry) =>
    (entry.settings.aliases ?? [])
      // An alias that repeats the entry's own name lies in wait for a rename, and changes nothing until then.
      .filter((alias) => alias !== entry.name)
      .flatMap((alias) => {
        const other = holders.get(slot(entry, alias))?.find((holder) => !isSame(holder.entry, entry))?.entry;
        return other === undefined ? [] : [{ entry, alias, other }];
      }),
  );
}

export interface TypeSummary {
  type: string;
  plans: PlanEntry[];
  choice: Choice;
}

/** Each type that these plans answer to, and what asking for it would give. */
export function summarizeTypes(plans: PlanEntry[]): TypeSummary[] {
  const answers = plans.filter(isActive).flatMap((plan) => typesOf(plan).map((type) => ({ type, plan })));
  return [...groupBy(answers, ({ type }) => type)]
    .map(([type, group]) => {
      const members = group.map(({ plan }) => plan);
      return { type, plans: members, choice: choosePlan(members) };
    })
    .sort((a, b) => compareText(a.type, b.type));
}
