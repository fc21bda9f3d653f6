import { groupBy } from "../../base/group-by.ts";
import { resourceNoun } from "../../engine/kind-names.ts";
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
  /** It stands for all the kinds that discovery finds. */
  isDiscovered?: boolean;
}

const kinds = groupBy(
  operators.flatMap((operator) => operator.kinds),
  ({ noun }) => noun,
);

export const nouns: Noun[] = [...kinds].map(([singular, [{ aliases, role }]]) => ({
  singular,
  plural: aliases[0] ?? `${singular}s`,
  shortForms: aliases.slice(1),
  role,
  common: singular === role,
}));

export const resources: Noun = {
  singular: resourceNoun,
  plural: `${resourceNoun}s`,
  shortForms: [],
  role: "accessory",
  common: true,
  isDiscovered: true,
};
