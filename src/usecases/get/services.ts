import { inParallel } from "../../base/in-parallel.ts";
import {
  collectResources,
  findResource,
  notFound,
  type ResourceName,
  type Source,
  sourcesFor,
} from "../../engine/locate.ts";
import type { Session } from "../../engine/session.ts";
import { selectByName } from "../../engine/watch.ts";
import { unseenChanges } from "../../k8s/changes.ts";
import type { Query } from "../../k8s/cluster.ts";
import { type KubeObject, nameOf } from "../../k8s/objects.ts";
import type { ServiceKind } from "../../operators/interface/kinds.ts";
import type { Resource } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { finishRows, pickRow, type Row, type RowOptions } from "./rows.ts";

export interface GetRequest extends RowOptions {
  noun: string;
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
  const listing = named
    ? { items: named.flatMap((found) => pick(found) ?? []), sources: named }
    : await collectResources(context, sources, { namespace, labelSelector, displayOnly: true }, pick);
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
    ? [...new Map(named.map(({ operator, kind }) => [kind, { operator, kind }])).values()]
    : (await collectResources(context, sources, probe, () => undefined)).sources;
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

interface Selection {
  sources: Source[];
  /** The named objects, unless they have to be picked from a list. */
  named?: Resource[];
  pick(resource: Resource): Row | undefined;
}

async function select(context: UseCaseContext, request: GetRequest): Promise<Selection> {
  const { operators } = context;
  const { targets, namespace, accepts } = request;
  const sources = sourcesFor(operators, request.noun).filter(({ kind }) => accepts(kind));
  const pick: Selection["pick"] = (resource) => {
    const isWanted = targets.length === 0 || targets.some(({ name }) => name === nameOf(resource.object));
    return isWanted ? pickRow(resource, request) : undefined;
  };
  if (targets.length === 0 || namespace === undefined) return { sources, pick };
  const found = await inParallel(targets, async (named) => {
    const target = { ...named, namespace, accepts };
    const resource = await findResource(context, operators, target);
    if (resource === undefined && !request.ignoreNotFound) throw await notFound(context, operators, target);
    return resource ?? [];
  });
  return { sources, pick, named: found.flat() };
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
