import { groupBy } from "../base/group-by.ts";
import { type Catalog, type Entry, isActive, keyOf, nameAndAliases } from "./entries.ts";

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
