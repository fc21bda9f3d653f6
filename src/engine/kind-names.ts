// What a word on the command line means: `instance`, `queues`, `bucket`, `bucket.s3`, `bucket.s3.services.k8s.aws`.

import { UsageError } from "../base/errors.ts";
import { preferring } from "../base/preferring.ts";
import { nearMatches } from "../base/suggest.ts";
import { briefListOf, listOf } from "../base/words.ts";
import type { ServiceKind } from "../operators/interface/kinds.ts";
import type { Operator, Resource } from "../operators/operator.ts";
import { discoverAll } from "./discover-kinds.ts";
import type { Session } from "./session.ts";

/** A kind, with the operator that serves it. */
export type Source = Omit<Resource, "object">;

/** Means every discovered kind. */
export const resourceNoun = "resource";

export function sourcesOf(operators: Operator[], accepts: (kind: ServiceKind) => boolean): Source[] {
  return operators.flatMap((operator) => operator.kinds.filter(accepts).map((kind) => ({ operator, kind })));
}

function isResourceWord(word: string): boolean {
  return [resourceNoun, `${resourceNoun}s`].includes(word.toLowerCase());
}

export function fixedNounFor(operators: Operator[], word: string): string | undefined {
  const spelling = word.toLowerCase();
  const spells = ({ noun, aliases, discovered }: ServiceKind): boolean =>
    !discovered && (noun === spelling || aliases.includes(spelling));
  return sourcesOf(operators, spells)[0]?.kind.noun;
}

function discoveredSourcesFor(operators: Operator[], word: string): Source[] {
  const all = sourcesOf(operators, ({ discovered }) => discovered === true);
  const [name = "", ...rest] = word.toLowerCase().split(".");
  const group = rest.join(".");
  if (isResourceWord(word)) return all;
  if (/^inst(ances?)?$/i.test(word)) return all.filter(({ kind }) => kind.role === "instance");
  const isInGroup = ({ kind }: Source): boolean =>
    group === "" || `${kind.group}.`.startsWith(`${group}.`) || `${kind.version}.${kind.group}` === group;
  const named = all.filter((source) => source.kind.aliases.includes(name) && isInGroup(source));
  return preferring(named, ({ kind }) => kind.group === group);
}

/** The singular noun that a spelling stands for, if it is only one. */
export function nounFor(operators: Operator[], word: string): string | undefined {
  if (isResourceWord(word)) return resourceNoun;
  const [only, ...others] = discoveredSourcesFor(operators, word);
  return fixedNounFor(operators, word) ?? (others.length === 0 ? only?.kind.noun : undefined);
}

/**
 * `instance` takes in every known kind with that role, queues too; `queue` takes in queues alone. Any other word
 * means a discovered kind only if it means no fixed one, so installing a provider changes no command line.
 */
export function sourcesFor(operators: Operator[], word: string): Source[] {
  const fixed = fixedSourcesFor(operators, word);
  const sources = fixed.length > 0 ? fixed : discoveredSourcesFor(operators, word);
  // Before discovery, any word may turn out to be a kind.
  if (sources.length > 0 || operators.some(({ matcher }) => matcher)) return sources;
  throw unknownKind(operators, word);
}

function fixedSourcesFor(operators: Operator[], word: string): Source[] {
  const noun = fixedNounFor(operators, word) ?? word;
  return sourcesOf(operators, (kind) => (!kind.discovered && kind.noun === noun) || kind.role === noun);
}

/** The operators among which to read the word. Discovery is asked only if no fixed kind has it. */
export async function operatorsFor(
  session: Session,
  operators: Operator[],
  word: string,
): Promise<Operator[]> {
  return fixedSourcesFor(operators, word).length > 0 ? operators : discoverAll(session, operators);
}

/** So that `get resources queue/NAME` passes over a fixed kind of that name. */
export function preferDiscovered(operators: Operator[], word: string): Operator[] {
  if (fixedNounFor(operators, word) === undefined) return operators;
  return preferring(operators, ({ matcher, failedApis }) => (matcher ?? failedApis) !== undefined);
}

function unknownKind(operators: Operator[], word: string): UsageError {
  const kinds = operators.flatMap(({ kinds }) => kinds);
  const nounsOf = (some: ServiceKind[]): string[] => [...new Set(some.map(({ noun }) => noun))];
  const short = kinds.map(({ noun }) => (word.includes(".") ? noun : (noun.split(".")[0] ?? noun)));
  const near = nearMatches(word, [...new Set(short)]);
  const fixed = nounsOf(kinds.filter(({ discovered }) => !discovered));
  const known = fixed.length > 0 ? listOf(fixed) : briefListOf(nounsOf(kinds));
  const who = operators.length === 1 ? `${operators[0]?.title} has no` : "no operator has a";
  return new UsageError(`${who} kind called "${word}"`, {
    advice: [{ say: near.length > 0 ? `Did you mean ${listOf(near, "or")}?` : `The kinds are ${known}.` }],
  });
}
