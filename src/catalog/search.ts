// Finding a service by a few words, for `marketplace` and the guided provision.

import type { Entry } from "./entries.ts";
import { nameAndAliases } from "./entries.ts";
import { typesOf } from "./service-types.ts";

/** A plan is also found by all that finds its class. */
function textsOf(entry: Entry): { names: string[]; about: string[] } {
  const entries = entry.noun === "plan" ? [entry.class, entry] : [entry];
  return {
    names: entries.flatMap(nameAndAliases),
    about: [
      ...typesOf(entry),
      ...entries.flatMap((each) => [each.description, ...(each.noun === "class" ? each.tags : [])]),
    ],
  };
}

/**
 * The items that have every word of the query somewhere, in any letter case and as part of any word.
 * Those that have them all in their names come first. A slash parts words, so CLASS/PLAN finds that plan.
 */
export function search<T extends Entry>(items: T[], query: string): T[] {
  const words = folded(query).split(/[\s/]+/);
  const hasAll = (texts: string[]): boolean => {
    const text = folded(texts.join("\n"));
    return words.every((word) => text.includes(word));
  };
  const byName: T[] = [];
  const others: T[] = [];
  for (const item of items) {
    const { names, about } = textsOf(item);
    if (hasAll(names)) byName.push(item);
    else if (hasAll([...names, ...about])) others.push(item);
  }
  return [...byName, ...others];
}

function folded(text: string): string {
  return text.normalize("NFKC").toLowerCase();
}
