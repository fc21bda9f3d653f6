import { attempt, inParallel } from "../../base/in-parallel.ts";
import { ambiguous, NotFound, type ResourceName, requireResource, type Source } from "../../engine/locate.ts";
import { nameOf } from "../../k8s/objects.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import type { KnownBroker } from "../../operators/shared/catalog/brokers.ts";
import type { UseCaseContext } from "../context.ts";
import { pickRow, type Row } from "../get/rows.ts";
import { type GetRequest, getServices } from "../get/services.ts";
import { brokerKindOf, brokerResource, knownBrokers, unknownBroker } from "./known-brokers.ts";
import { askCatalogs } from "./operator.ts";

type Listing = { rows: Row[]; sources: Source[] };

export function hasBrokerObjects({ kinds }: Operator): boolean {
  return kinds.some(({ role }) => role === "broker");
}

async function present(operator: Operator, broker: KnownBroker): Promise<Resource> {
  const { live, snapshot } = broker;
  const url = (await live?.address?.()) ?? snapshot?.url;
  return brokerResource(operator, broker, { url, syncedAt: snapshot?.syncedAt });
}

/** Undefined when what was named is missing, and that is to be ignored. */
export async function getBrokers(context: UseCaseContext, request: GetRequest): Promise<Listing | undefined> {
  const { namespace, accepts, labelSelector } = request;
  const names = request.targets.map(({ name }) => name);
  const known: KnownBroker[] = [];
  let notFound: NotFound | undefined;
  const answers = await askCatalogs(context, async (operator): Promise<Listing | undefined> => {
    if (hasBrokerObjects(operator)) {
      const outcome = await attempt(() => getServices({ ...context, operators: [operator] }, request));
      if ("value" in outcome) return outcome.value;
      if (!(outcome.error instanceof NotFound)) throw outcome.error;
      notFound = outcome.error;
      return undefined;
    }
    // They have no labels, so no selector finds them.
    const all = labelSelector ? [] : await knownBrokers(context, operator, namespace, names);
    known.push(...all);
    const wanted = all.filter(
      (each) => accepts(brokerKindOf(each)) && (names.length === 0 || names.includes(each.name)),
    );
    const sources = await inParallel(wanted, (broker) => present(operator, broker));
    return { sources, rows: sources.flatMap((resource) => pickRow(resource, request) ?? []) };
  });

  const listings = answers.flatMap(({ answer }) => answer ?? []);
  const rows = listings.flatMap((listing) => listing.rows);
  const isJudged = request.stuck || answers.every(({ operator }) => hasBrokerObjects(operator));
  const missing = isJudged ? undefined : names.find((name) => !rows.some((row) => row.name === name));
  if (!request.ignoreNotFound && (missing !== undefined || (notFound && listings.length === 0)))
    throw notFound ?? unknownBroker(missing ?? "", known, context.cluster.namespace);
  if (names.length > 0 && rows.length === 0 && request.ignoreNotFound) return undefined;
  return { rows, sources: listings.flatMap(({ sources }) => sources) };
}

export async function requireBrokerResource(
  context: UseCaseContext,
  target: ResourceName,
): Promise<Resource> {
  const { namespace } = context.cluster;
  const known: KnownBroker[] = [];
  const answers = await askCatalogs(context, async (operator): Promise<(Resource | NotFound)[]> => {
    if (hasBrokerObjects(operator)) return [await orNotFound(requireResource(context, [operator], target))];
    const all = await knownBrokers(context, operator, namespace, [target.name]);
    known.push(...all);
    const wanted = all.filter(
      (each) => each.name === target.name && (target.accepts?.(brokerKindOf(each)) ?? true),
    );
    return inParallel(wanted, (broker) => present(operator, broker));
  });
  const outcomes = answers.flatMap(({ answer }) => answer);
  const found = outcomes.filter((each): each is Resource => !(each instanceof NotFound));
  if (found.length > 1) throw ambiguous(nameOf((found[0] as Resource).object), found);
  if (found[0]) return found[0];
  throw outcomes[0] ?? unknownBroker(target.name, known, namespace);
}

export function orNotFound<T>(search: Promise<T>): Promise<T | NotFound> {
  return search.catch((error: unknown) => {
    if (error instanceof NotFound) return error;
    throw error;
  });
}
