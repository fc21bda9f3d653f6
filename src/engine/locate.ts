import { type Advice, inNamespace, svcat } from "../base/advice.ts";
import { Failure } from "../base/errors.ts";
import { groupBy } from "../base/group-by.ts";
import { acrossKinds, attempt } from "../base/in-parallel.ts";
import { didYouMean } from "../base/suggest.ts";
import { briefListOf, listOf } from "../base/words.ts";
import type { ScopeName } from "../catalog/entries.ts";
import type { Query } from "../k8s/cluster.ts";
import { ConnectionError, isStatusError, NotInstalled, StatusError } from "../k8s/errors.ts";
import { apiVersionOf, nameOf, qualifiedPlural } from "../k8s/objects.ts";
import type { ServiceKind } from "../operators/interface/kinds.ts";
import type { Operator, Resource } from "../operators/operator.ts";
import { discoverAll, undiscovered } from "./discover-kinds.ts";
import { nounFor, operatorsFor, resourceNoun, type Source, sourcesFor } from "./kind-names.ts";
import type { Session } from "./session.ts";

export { nounFor, type Source, sourcesFor, sourcesOf } from "./kind-names.ts";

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

/** Those with discovered kinds count only where no other is installed, or once discovery has been asked. */
export async function installedOperators(session: Session, operators: Operator[]): Promise<Operator[]> {
  const served = await session.cluster.servedApis();
  const isInstalled = ({ kinds }: Operator): boolean => kinds.some((kind) => served.has(apiVersionOf(kind)));
  const installed = operators.filter(isInstalled);
  return installed.length > 0 ? installed : (await discoverAll(session, operators)).filter(isInstalled);
}

/** One operator or more. */
export async function requireInstalled(session: Session, operators: Operator[]): Promise<Operator[]> {
  const installed = await installedOperators(session, operators);
  if (installed.length === 0) throw noneInstalled(session, operators);
  return installed;
}

/** The kinds that a word means on this cluster. */
export async function resolveKinds(session: Session, operators: Operator[], word: string): Promise<Source[]> {
  const candidates = await operatorsFor(session, operators, word);
  const discovered = candidates.filter(({ failedApis }) => failedApis !== undefined);
  if (nounFor(candidates, word) === resourceNoun && discovered.length > 0)
    await requireInstalled(session, discovered);
  return sourcesFor(candidates, word);
}

/** A kind that is installed, and could not be read. */
export interface Unread {
  kind: ServiceKind;
  error: Failure;
}

export function isForbidden({ error }: Unread): boolean {
  return isStatusError(error, "forbidden");
}

/** What one of many discovered kinds may suffer from alone, as when its conversion webhook is down. */
export function isFailureOfKind(error: unknown, kind: ServiceKind): error is Failure {
  if (!kind.discovered || isStatusError(error, "unauthorized")) return false;
  return error instanceof StatusError || (error instanceof ConnectionError && error.sent);
}

interface Answer<T> {
  source: Source;
  answer: T;
}

interface Answers<T> {
  /** From each source that is installed and could be read, in order. */
  answers: Answer<T>[];
  unread: Unread[];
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
  const outcomes = await acrossKinds(sources, async (source): Promise<(Answer<T> | Unread)[]> => {
    if (source.operator !== sources[0]?.operator && !(await isServed(source))) return [];
    const outcome = await attempt(() => ask(source));
    if ("value" in outcome) return [{ source, answer: outcome.value }];
    const { error } = outcome;
    if (error instanceof NotInstalled) return [];
    if (!isStatusError(error, "forbidden") && !isFailureOfKind(error, source.kind)) throw error;
    return (await isServed(source)) ? [{ kind: source.kind, error }] : [];
  });
  const unread = outcomes.flat().filter((outcome) => "error" in outcome);
  const answers = outcomes.flat().filter((outcome) => "answer" in outcome);
  const operators = sources.map(({ operator }) => operator);
  if (answers.length === 0) throw unread[0]?.error ?? noneInstalled(session, operators);
  return { answers, unread };
}

class NoneInstalled extends Failure {}

function noneInstalled({ cluster }: Session, operators: Operator[]): Failure {
  const [first, ...others] = new Set(operators.map(({ title }) => title));
  const nor = others.length > 0 ? `, and neither is ${listOf(others, "or")}` : "";
  return new NoneInstalled(`${first} is not installed on ${cluster.server}${nor}`, {
    advice: [{ say: "Check that this is the cluster you mean, and choose another with --context." }],
  });
}

/** For a user who meant an operator that the command line does not reach. */
export async function adviceOnUnreached(session: Session, operators: Operator[]): Promise<Advice[]> {
  return (await undiscovered(session, operators)).map(({ id, title }) => ({
    say: `For the resources of ${title}, add --operator ${id}.`,
  }));
}

/** Does the work. If none of the operators that it reaches is installed, the error names those that are. */
export async function pointingToUnreached<T>(
  session: Session,
  operators: Operator[],
  work: Promise<T>,
): Promise<T> {
  const outcome = await attempt(() => work);
  if ("value" in outcome) return outcome.value;
  if (outcome.error instanceof NoneInstalled)
    outcome.error.advice.unshift(...(await adviceOnUnreached(session, operators)));
  throw outcome.error;
}

export interface Listing<T> {
  items: T[];
  /** The sources that answered. */
  sources: Source[];
  unread: Unread[];
}

/** What can be seen of these kinds, with a warning about the rest. Only what `pick` returns is kept. */
export async function collectResources<T>(
  session: Session,
  sources: Source[],
  query: Query,
  pick: (resource: Resource) => T | undefined,
): Promise<Listing<T>> {
  const { answers, unread } = await askEach(session, sources, ({ operator, kind }) =>
    session.cluster.collect(kind, query, (object) => pick({ operator, kind, object })),
  );
  for (const line of describeUnread(unread)) session.reporter.warn(`not everything is shown: ${line}`);
  const items = answers.flatMap(({ answer }) => answer);
  return { items, sources: answers.map(({ source }) => source), unread };
}

/** A provider may have hundreds of kinds, so those that fail alike share a line. */
function describeUnread(unread: Unread[]): string[] {
  const alike = groupBy(unread, (one) => (!one.kind.discovered ? one : isForbidden(one) || one.kind.group));
  return [...alike.values()].map((group) => {
    const [first] = group;
    const kinds = briefListOf(group.map(({ kind }) => qualifiedPlural(kind)));
    if (!first.kind.discovered) return first.error.message;
    return isForbidden(first) ? `you may not list ${kinds}` : `cannot list ${kinds}: ${first.error.message}`;
  });
}

export async function sourcesOfTarget(
  session: Session,
  operators: Operator[],
  { word, accepts }: ResourceName,
): Promise<Source[]> {
  return (await resolveKinds(session, operators, word)).filter(({ kind }) => accepts?.(kind) ?? true);
}

/** Undefined when there is no such object. A name that several kinds have is refused. */
export async function findResource(
  session: Session,
  operators: Operator[],
  target: ResourceName,
): Promise<Resource | undefined> {
  const { name, namespace = session.cluster.namespace } = target;
  const sources = await sourcesOfTarget(session, operators, target);
  const asked = askEach(session, sources, ({ kind }) => session.cluster.get({ kind, namespace, name }));
  const { answers, unread } = await pointingToUnreached(session, operators, asked);
  const found = answers.flatMap(({ source, answer }) =>
    answer === undefined ? [] : [{ ...source, object: answer }],
  );
  if (found.length > 1) throw ambiguous(name, found);
  // "Not found" would be a guess while part of the answer is missing. A broken kind may hide the object that is meant.
  const obstacle = unread.find((one) => found.length === 0 || !isForbidden(one));
  if (obstacle) throw obstacle.error;
  return found[0];
}

export function ambiguous(name: string, found: Source[]): Failure {
  const differ = (read: (source: Source) => string): boolean => new Set(found.map(read)).size > 1;
  // A discovered kind's full name says it all.
  const byOperator = differ(({ operator, kind }) => (kind.discovered ? "" : operator.id));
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
  const sources = await sourcesOfTarget(session, operators, target);
  const noun = nounFor(await operatorsFor(session, operators, target.word), target.word) ?? target.word;
  const listed = await attempt(() =>
    askEach(session, sources, ({ kind }) =>
      session.cluster.collect(kind, { namespace, metadataOnly: true }, nameOf),
    ),
  );
  const names = "value" in listed ? listed.value.answers.flatMap(({ answer }) => answer) : [];
  const near = didYouMean(name, names);
  const namespaced = sources.some(({ kind }) => kind.namespaced);
  const kind = sources.find(({ kind }) => kind.noun === noun)?.kind;
  const isDiscovered = sources.some(({ kind }) => kind.discovered);
  const plural = isDiscovered ? `${resourceNoun}s` : (kind?.aliases[0] ?? `${noun}s`);
  const run = svcat("get", plural, ...inNamespace(namespaced ? namespace : undefined));
  const where = namespaced ? `in namespace "${namespace}"` : "in the cluster scope";
  const unreached =
    isDiscovered || noun === "binding" || noun === "broker"
      ? []
      : await adviceOnUnreached(session, operators);
  return new NotFound(`${noun} "${name}" not found ${where}`, {
    advice: near.length > 0 ? near : [...unreached, { say: "See what there is:", run }],
  });
}

export function inScope(scope: ScopeName | "all" | undefined): (kind: ServiceKind) => boolean {
  return (kind) => scope === undefined || scope === "all" || kind.namespaced === (scope === "namespace");
}
