import { groupBy } from "../../base/group-by.ts";
import type { Role } from "../../operators/interface/kinds.ts";
import { operators } from "../../operators/registry.ts";

/** A word for `get` and `describe`. */
export interface Noun {
  singular: string;
  plural: string;
  shortForms: string[];
  role: Role;
  /** One of the three that every operator shares. The others stay out of the list of commands. */
  common: boolean;
}

export function allNouns(): Noun[] {
  const kinds = operators.flatMap((operator) => operator.kinds);
  return [...groupBy(kinds, ({ noun }) => noun)].map(([singular, [{ aliases, role }]]) => ({
    singular,
    plural: aliases[0] ?? `${singular}s`,
    shortForms: aliases.slice(1),
    role,
    common: singular === role,
  }));
}

/** The one that the word spells, or else all of them. */
export function nounsReachedBy(word = ""): Noun[] {
  const nouns = allNouns();
  const matching = nouns.filter(({ singular, plural, shortForms }) =>
    [singular, plural, ...shortForms].includes(word),
  );
  return matching.length > 0 ? matching : nouns;
}
