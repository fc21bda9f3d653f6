import { inNamespace, svcat } from "../base/advice.ts";
import { Failure, UsageError } from "../base/errors.ts";
import { attempt, inParallel } from "../base/in-parallel.ts";
import { didYouMean, nearMatches } from "../base/suggest.ts";
import { listOf } from "../base/words.ts";
import type { ScopeName } from "../catalog/entries.ts";
import type { Query } from "../k8s/cluster.ts";
import { isStatusError, NotInstalled } from "../k8s/errors.ts";
import { apiVersionOf, nameOf } from "../k8s/objects.ts";
import type { ServiceKind } from "../operators/interface/kinds.ts";
import type { Operator, Resource } from "../operators/operator.ts";
import type { Session } from "./session.ts";

/** A kind, with the operator that serves it. */
export type Source = Omit<Resource, "object">;

export interface ResourceName {
  /** A role or a kind's own noun, in any of its spellings: `instance`, `inst`, `queues`. */
  word: string;
  name: string;
  /** By default the session's. */
  namespace?: string;
  /** Narrows a word that means several kinds, as `--scope` does. */
  accepts?(kind: ServiceKind): boolean;
}

export class NotFound extends Failure {}

export function sourcesOf(operators: Operator[], accepts: (kind: ServiceKind) => boolean): Source[] {
  return operators.flatMap((operator) => operator.kinds.filter(accepts).map((kind) => ({ operator, kind })));
}

/** The singular noun that a spelling stands for. */
export function nounFor(operators: Operator[], word: string): string | undefined {
  const spelling = word.toLowerCase();
  const matching = sourcesOf(operators, (kind) => kind.noun === spelling || kind.aliases.includes(spelling));
  return matching[0]?.kind.noun;
}

/** `instance` takes in every kind with that role, queues too; `queue` takes in queues alone. */
export function sourcesFor(operators: Operator[], word: string): Source[] {
  const noun = nounFor(operators, word) ?? word;
  const sources = sourcesOf(operators, (kind) => kind.noun === noun || kind.role === noun);
  // Before discovery, any word may turn out to be a kind.
  if (sources.length > 0 || operators.some(({ matcher }) => matcher)) return sources;
  const nouns = [...new Set(sourcesOf(operators, () => true).map(({ kind }) => kind.noun))];
  const near = nearMatches(word, nouns);
  const who = operators.length === 1 ? operators[0]?.title : "no operator";
  throw new UsageError(`${who} has ${operators.length === 1 ? "no" : "a"} kind called "${word}"`, {
    advice: [
      { say: near.length > 0 ? `Did you mean ${listOf(near, "or")}?` : `The kinds are ${listOf(nouns)}.` },
    ],
  });
}

export async function installedOperators({ cluster }: Session, operators: Operator[]): Promise<Operator[]> {
  const served = await cluster.servedApis();
  return operators.filter((operator) => operator.kinds.some((kind) => served.has(apiVersionOf(kind))));
}

/** One operator or more. */
export async function requireInstalled(session: Session, operators: Operator[]): Promise<Operator[]> {
  const installed = await installedOperators(session, operators);
  if (installed.length === 0) throw noneInstalled(session, operators);
  return installed;
}

interface Answers<T> {
  /** From each source that is installed and may be read, in order. */
  answers: { source: Source; answer: T }[];
  /** A 403 for each of the others that is installed. */
  refusals: Failure[];
}

/**
 * Asks every installed source. The first operator is asked while discovery is still out, so that the commonest
 * cluster pays no extra round trip. Discovery is needed because RBAC refuses even kinds that do not exist.
 */
async function askEach<T>(
  session: Session,
  sources: Source[],
  ask: (source: Source) => Promise<T>,
): Promise<Answers<T>> {
  const isServed = async ({ kind }: Source): Promise<boolean> =>
    (await session.cluster.servedApis()).has(apiVersionOf(kind));
  const outcomes = await inParallel(sources, async (source) => {
    if (source.operator !== sources[0]?.operator && !(await isServed(source))) return undefined;
    const outcome = await attempt(() => ask(source));
    if ("value" in outcome) return { source, answer: outcome.value };
    if (outcome.error instanceof NotInstalled) return undefined;
    if (!isStatusError(outcome.error, "forbidden")) throw outcome.error;
    return (await isServed(source)) ? outcome.error : undefined;
  });
  const refusals = outcomes.filter((outcome) => outcome instanceof Failure);
  const answers = outcomes.flatMap((outcome) =>
    outcome === undefined || outcome instanceof Failure ? [] : [outcome],
  );
  const operators = sources.map(({ operator }) => operator);
  if (answers.length === 0) throw refusals[0] ?? noneInstalled(session, operators);
  return { answers, refusals };
}

function noneInstalled({ cluster }: Session, operators: Operator[]): Failure {
  const [first, ...others] = new Set(operators.map(({ title }) => title));
  const nor = others.length > 0 ? `, and neither is ${listOf(others, "or")}` : "";
  return new Failure(`${first} is not installed on ${cluster.server}${nor}`, {
    advice: [{ say: "Check that this is the cluster you mean, and choose another with --context." }],
  });
}

export interface Listing<T> {
  items: T[];
  /** The sources that answered. */
  sources: Source[];
}

/** What the user may see of these kinds, with a warning about the rest. Only what `pick` returns is kept. */
export async function collectResources<T>(
  session: Session,
  sources: Source[],
  query: Query,
  pick: (resource: Resource) => T | undefined,
): Promise<Listing<T>> {
  const { answers, refusals } = await askEach(session, sources, ({ operator, kind }) =>
    session.cluster.collect(kind, query, (object) => pick({ operator, kind, object })),
  );
  for (const refusal of refusals) session.reporter.warn(`not everything is shown: ${refusal.message}`);
  return { items: answers.flatMap(({ answer }) => answer), sources: answers.map(({ source }) => source) };
}

export function sourcesOfTarget(operators: Operator[], { word, accepts }: ResourceName): Source[] {
  return sourcesFor(operators, word).filter(({ kind }) => accepts?.(kind) ?? true);
}

/** Undefined when there is no such object. A name that several kinds have is refused. */
export async function findResource(
  session: Session,
  operators: Operator[],
  target: ResourceName,
): Promise<Resource | undefined> {
  const { name, namespace = session.cluster.namespace } = target;
  const { answers, refusals } = await askEach(session, sourcesOfTarget(operators, target), ({ kind }) =>
    session.cluster.get({ kind, namespace, name }),
  );
  const found = answers.flatMap(({ source, answer }) =>
    answer === undefined ? [] : [{ ...source, object: answer }],
  );
  if (found.length > 1) throw ambiguous(name, found);
  // "Not found" would be a guess while part of the answer is forbidden.
  if (found.length === 0 && refusals[0] !== undefined) throw refusals[0];
  return found[0];
}

export function ambiguous(name: string, found: Source[]): Failure {
  const differ = (read: (source: Source) => string): boolean => new Set(found.map(read)).size > 1;
  const byOperator = differ(({ operator }) => operator.id);
  const byNoun = differ(({ kind }) => kind.noun);
  const selects = ({ operator, kind }: Source): string => {
    if (byOperator || byNoun) return `${kind.noun}/${name}${byOperator ? ` --operator ${operator.id}` : ""}`;
    return `${kind.noun}/${name} --scope ${kind.namespaced ? "namespace" : "cluster"}`;
  };
  const how = byOperator ? "with --operator" : byNoun ? "by its kind" : "with --scope";
  return new Failure(`"${name}" is the name of ${found.length} objects`, {
    details: found.map(selects),
    advice: [{ say: `Choose one ${how}.` }],
  });
}

/** `start` is followed by their titles. */
export function whichOperator(start: string, candidates: Operator[]): Failure {
  const flags = candidates.map(({ id }) => `--operator ${id}`);
  return new Failure(`${start} ${listOf(candidates.map(({ title }) => title))}`, {
    advice: [{ say: `Choose one with ${listOf(flags, "or")}.` }],
  });
}

export async function requireResource(
  session: Session,
  operators: Operator[],
  target: ResourceName,
): Promise<Resource> {
  const found = await findResource(session, operators, target);
  if (found === undefined) throw await notFound(session, operators, target);
  return found;
}

export async function notFound(
  session: Session,
  operators: Operator[],
  target: ResourceName,
): Promise<NotFound> {
  const { name, namespace = session.cluster.namespace } = target;
  const sources = sourcesOfTarget(operators, target);
  const noun = nounFor(operators, target.word) ?? target.word;
  const listed = await attempt(() =>
    askEach(session, sources, ({ kind }) =>
      session.cluster.collect(kind, { namespace, metadataOnly: true }, nameOf),
    ),
  );
  const names = "value" in listed ? listed.value.answers.flatMap(({ answer }) => answer) : [];
  const near = didYouMean(name, names);
  const namespaced = sources.some(({ kind }) => kind.namespaced);
  const kind = sources.find(({ kind }) => kind.noun === noun)?.kind;
  // Only the nouns that are known in advance are commands.
  const plural = kind?.discovered ? `${kind.role}s` : (kind?.aliases[0] ?? `${noun}s`);
  const run = svcat("get", plural, ...inNamespace(namespaced ? namespace : undefined));
  const where = namespaced ? `in namespace "${namespace}"` : "in the cluster scope";
  return new NotFound(`${noun} "${name}" not found ${where}`, {
    advice: near.length > 0 ? near : [{ say: "See what there is:", run }],
  });
}

export function inScope(scope: ScopeName | "all" | undefined): (kind: ServiceKind) => boolean {
  return (kind) => scope === undefined || scope === "all" || kind.namespaced === (scope === "namespace");
}
