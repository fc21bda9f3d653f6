import { inParallel } from "../../base/in-parallel.ts";
import { preferDiscovered } from "../../engine/kind-names.ts";
import {
  collectResources,
  findResource,
  type Listing,
  notFound,
  pointingToUnreached,
  type ResourceName,
  resolveKinds,
  type Source,
  sourcesOfTarget,
} from "../../engine/locate.ts";
import type { Session } from "../../engine/session.ts";
import { selectByName } from "../../engine/watch.ts";
import { unseenChanges } from "../../k8s/changes.ts";
import type { Query } from "../../k8s/cluster.ts";
import { type KubeObject, nameOf } from "../../k8s/objects.ts";
import type { ServiceKind } from "../../operators/interface/kinds.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { finishRows, pickRow, type Row, type RowOptions } from "./rows.ts";

export interface GetRequest extends RowOptions {
  noun: string;
  /** Only discovered kinds are meant. */
  isDiscovered: boolean;
  /** None means all. */
  targets: Pick<ResourceName, "word" | "name">[];
  /** Undefined means all. */
  namespace?: string;
  labelSelector?: string;
  accepts(kind: ServiceKind): boolean;
  ignoreNotFound: boolean;
}

/** `sources` are the kinds that answered. Undefined when what was named is missing, and that is to be ignored. */
export async function getServices(
  context: UseCaseContext,
  request: GetRequest,
): Promise<{ rows: Row[]; sources: Source[] } | undefined> {
  const { noun, targets, namespace, labelSelector } = request;
  const { named, sources, pick } = await select(context, request);
  const pickAndLookAhead = (resource: Resource): Row | undefined => {
    const row = pick(resource);
    if (row?.facts.offering) resource.operator.prefetchNames?.(context);
    return row;
  };
  const needsManyNames = namespace === undefined && !labelSelector && request.offerings === "names";
  const query = { namespace, labelSelector, displayOnly: true };
  const listing = named
    ? { items: named.flatMap((found) => pick(found) ?? []), sources: named }
    : await pointingToUnreached(
        context,
        context.operators,
        collectResources(context, sources, query, needsManyNames ? pickAndLookAhead : pick),
      );
  if (targets[0] && listing.items.length === 0) {
    if (request.ignoreNotFound) return undefined;
    const target = { word: noun, name: targets[0].name, namespace: context.cluster.namespace };
    if (!named && !request.stuck) throw await notFound(context, context.operators, target);
  }
  return { rows: await finishRows(context, listing.items, request), sources: listing.sources };
}

/** `onStart` is told which kinds are watched, and returns what shows their rows. */
export async function watchServices(
  context: UseCaseContext,
  request: GetRequest,
  onStart: (sources: Source[]) => (rows: Row[]) => Promise<void>,
): Promise<void> {
  const { targets, namespace, labelSelector } = request;
  const { named, sources, pick } = await select(context, request);
  const probe = { namespace, labelSelector, displayOnly: true, metadataOnly: true };
  const watchable = named?.length
    ? distinctKinds(named)
    : worthWatching(context, await collectResources(context, sources, probe, (resource) => resource.kind));
  const fieldSelector = targets.length === 1 ? selectByName(targets[0]?.name ?? "") : undefined;
  const show = onStart(watchable);
  await watchSources(context, watchable, { namespace, labelSelector, fieldSelector }, async (events) => {
    const rows = events.flatMap(({ resource, gone }) => {
      const row = pick(resource);
      return row ? [{ ...row, gone }] : [];
    });
    await show(await finishRows(context, rows, request));
  });
}

function distinctKinds(resources: Source[]): Source[] {
  return [...new Map(resources.map(({ operator, kind }) => [kind, { operator, kind }])).values()];
}

/** Each watch holds a connection, and a provider may have a thousand kinds. */
const mostWatches = 100;

function worthWatching({ reporter }: UseCaseContext, { items, sources }: Listing<ServiceKind>): Source[] {
  if (sources.length <= mostWatches) return sources;
  const inUse = new Set(items);
  reporter.notice(`Of ${sources.length} kinds, only the ${inUse.size} that have objects now are watched.`);
  return sources.filter(({ kind }) => inUse.has(kind));
}

interface Selection {
  sources: Source[];
  /** The named objects, unless they have to be picked from a list. */
  named?: Resource[];
  pick(resource: Resource): Row | undefined;
}

async function select(context: UseCaseContext, request: GetRequest): Promise<Selection> {
  const { noun, targets, namespace, accepts } = request;
  const pick: Selection["pick"] = (resource) => {
    const isWanted = targets.length === 0 || targets.some(({ name }) => name === nameOf(resource.object));
    return isWanted ? pickRow(resource, request) : undefined;
  };
  if (targets.length === 0 || namespace === undefined) {
    const sources = await resolveKinds(context, operatorsOf(context, request, noun), noun);
    return { sources: sources.filter(({ kind }) => accepts(kind)), pick };
  }
  const found = await inParallel(targets, async (named) => {
    const target = { ...named, namespace, accepts };
    const operators = operatorsOf(context, request, named.word);
    const resource = await findResource(context, operators, target);
    if (resource === undefined && !request.ignoreNotFound) throw await notFound(context, operators, target);
    return resource ?? [];
  });
  if (found.flat().length > 0) return { sources: [], pick, named: found.flat() };
  // What is not there yet can still be watched for.
  const sources = await inParallel(targets, ({ word }) =>
    sourcesOfTarget(context, operatorsOf(context, request, word), { word, name: "", accepts }),
  );
  return { sources: distinctKinds(sources.flat()), pick, named: [] };
}

function operatorsOf({ operators }: UseCaseContext, { isDiscovered }: GetRequest, word: string): Operator[] {
  return isDiscovered ? preferDiscovered(operators, word) : operators;
}

interface ResourceEvent {
  resource: Resource;
  gone: boolean;
}

/** Shows the present objects and then each change, until the session is interrupted. */
async function watchSources(
  session: Session,
  sources: Source[],
  query: Query,
  show: (events: ResourceEvent[]) => Promise<void>,
): Promise<void> {
  const stop = new AbortController();
  // One at a time, so that the rows of two kinds do not interleave.
  let shown = Promise.resolve();
  const listWatch = async (source: Source): Promise<void> => {
    const known = new Map<string, KubeObject>();
    for await (const change of session.cluster.listWatch(source.kind, query, stop.signal)) {
      const events = unseenChanges(change, known).map(({ type, object }) => ({
        resource: { ...source, object },
        gone: type === "deleted",
      }));
      shown = shown.then(() => show(events));
      await shown;
    }
  };
  try {
    await Promise.all(sources.map(listWatch));
  } finally {
    stop.abort();
  }
}
