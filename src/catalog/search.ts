// Finding a service by a few words, for `marketplace` and the guided provision.

import type { Entry } from "./entries.ts";
import { typesOf } from "./service-types.ts";

/** What a search looks at. */
export interface Searchable {
  names: string[];
  /** Types, tags and descriptions. */
  about: string[];
}

/** A plan is also found by all that finds its class. */
export function searchableOf(entry: Entry): Searchable {
  const entries = entry.noun === "plan" ? [entry.class, entry] : [entry];
  return {
    names: entries.flatMap(({ name, settings }) => [name, ...(settings.aliases ?? [])]),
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
export function search<T>(items: T[], query: string, textsOf: (item: T) => Searchable): T[] {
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
