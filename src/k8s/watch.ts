import { second } from "../base/duration.ts";
import { messageOf } from "../base/errors.ts";
import { unseenChanges } from "./changes.ts";
import type { Query, WatchEvent } from "./cluster.ts";
import { ConnectionError, isStatusError, StatusError } from "./errors.ts";
import { type Kind, type KubeObject, resourceVersionOf, uidOf } from "./objects.ts";
import { collectionRequest, getObject, listObjects, withKind } from "./read.ts";
import type { RestClient } from "./transport/client.ts";
import { readEvents } from "./transport/decode.ts";
import { RequestTimeout } from "./transport/network-errors.ts";
import { backoff } from "./transport/retry.ts";
import { watchError } from "./transport/status-errors.ts";

interface ListWatch {
  client: RestClient;
  kind: Kind;
  query: Query;
  stop: AbortSignal;
}

interface Snapshot {
  objects: KubeObject[];
  /** Undefined when the user may not list, which leaves nothing to watch from. */
  version: string | undefined;
}

/** Each watch ends after this long. So one that outlasts it is dead, and the next gets the current credential. */
const longestWatch = 30 * second;
const grace = 5 * second;
const pollInterval = second;
const failuresBeforeWarning = 4;

/** client-node's watch does not resume, and swallows malformed lines and its callback's errors. */
export async function* listWatch(source: ListWatch): AsyncGenerator<WatchEvent> {
  const { signal } = source.client.options;
  try {
    yield* changes({ ...source, stop: AbortSignal.any([signal, source.stop]) });
  } catch (error) {
    if (signal.aborted || !source.stop.aborted) throw error;
  }
}

async function* changes(source: ListWatch): AsyncGenerator<WatchEvent> {
  const { clock } = source.client.options;
  let { objects, version } = await snapshot(source, { waits: true });
  yield { type: "listed", objects };
  /** Attempts in a row that brought nothing, whether or not they failed. */
  let emptyAttempts = 0;
  let isVersionExpired = false;
  /** Whether `objects` is still all that the reader knows. */
  let isCurrent = true;
  while (version !== undefined) {
    const started = clock.now();
    let problem: unknown;
    let advanced = false;
    try {
      if (isVersionExpired) {
        ({ objects, version } = await snapshot(source));
        isVersionExpired = false;
        isCurrent = true;
        yield { type: "listed", objects };
        if (version === undefined) break;
      }
      for await (const { change, reached } of watch(source, version)) {
        advanced ||= reached !== version;
        version = reached || version;
        if (change === undefined) continue;
        isCurrent = false;
        yield change;
      }
    } catch (error) {
      if (error instanceof StatusError && (error.reason === "forbidden" || error.status === 405)) break;
      if (isStatusError(error, "expired")) isVersionExpired = true;
      else if (isTransient(error)) problem = error;
      else throw error;
    }
    const ranItsCourse = problem === undefined && clock.now() - started >= second / 2;
    emptyAttempts = advanced || ranItsCourse ? 0 : emptyAttempts + 1;
    if (problem !== undefined) warnIfLasting(source, problem, emptyAttempts);
    if (emptyAttempts > 1) await clock.sleep(backoff(emptyAttempts - 1, clock.random()), source.stop);
  }
  if (!isCurrent) {
    ({ objects } = await snapshot(source));
    yield { type: "listed", objects };
  }
  yield* poll(source, objects, version === undefined ? getOne : snapshot);
}

async function* watch(
  { client, kind, query, stop }: ListWatch,
  version: string,
): AsyncGenerator<{ change?: WatchEvent; reached: string }> {
  const duration = Math.min(client.limits.total || longestWatch, longestWatch);
  const timeoutSeconds = Math.ceil(duration / second);
  const parameters = { watch: true, resourceVersion: version, allowWatchBookmarks: true, timeoutSeconds };
  const request = collectionRequest("watch", kind, query, parameters);
  const idle = timeoutSeconds * second + Math.min(duration, grace);
  const limits = { connect: client.limits.connect ?? client.limits.total, idle };
  const body = await client.send({ ...request, limits, stop }, async (response) => response.body);
  for await (const { type, object } of readEvents(body)) {
    if (type === "ERROR") throw watchError(object, { verb: "watch", kind, namespace: query.namespace });
    const reached = resourceVersionOf(object);
    if (type === "BOOKMARK") yield { reached };
    if (type !== "ADDED" && type !== "MODIFIED" && type !== "DELETED") continue;
    const change: WatchEvent = {
      type: type === "DELETED" ? "deleted" : "changed",
      object: withKind(object, kind),
    };
    yield { reached, change };
  }
}

/** For a user who may not watch. It reports differences only, as a watch would. */
async function* poll(
  source: ListWatch,
  listed: KubeObject[],
  read: typeof snapshot,
): AsyncGenerator<WatchEvent> {
  const known = new Map(listed.map((object) => [uidOf(object), object]));
  for (let failures = 0; ; ) {
    await source.client.options.clock.sleep(pollInterval, source.stop);
    let objects: KubeObject[];
    try {
      ({ objects } = await read(source));
      failures = 0;
    } catch (error) {
      if (!isTransient(error)) throw error;
      warnIfLasting(source, error, ++failures);
      continue;
    }
    yield* unseenChanges({ type: "listed", objects }, known);
  }
}

async function snapshot(source: ListWatch, { waits = false } = {}): Promise<Snapshot> {
  const { client, kind, query, stop } = source;
  try {
    const list = await listObjects(client, kind, query, (object) => object, { stop, waits });
    return { objects: list.items, version: list.resourceVersion };
  } catch (error) {
    if (isStatusError(error, "forbidden") && onlyName(source) !== undefined) return getOne(source);
    throw error;
  }
}

/** The name, when the query can match no more than one object. */
function onlyName({ kind, query }: ListWatch): string | undefined {
  if (query.labelSelector || (kind.namespaced && !query.namespace)) return undefined;
  return /^metadata\.name==?([^,=\\]+)$/.exec(query.fieldSelector ?? "")?.[1];
}

async function getOne(source: ListWatch): Promise<Snapshot> {
  const { client, kind, query, stop } = source;
  const ref = { kind, namespace: query.namespace, name: onlyName(source) ?? "" };
  const object = await getObject(client, ref, { metadataOnly: query.metadataOnly, stop });
  return { objects: object ? [object] : [], version: undefined };
}

function isTransient(error: unknown): boolean {
  return error instanceof ConnectionError || isStatusError(error, "server-error", "throttled");
}

function warnIfLasting({ client }: ListWatch, error: unknown, failures: number): void {
  if (failures === failuresBeforeWarning || (error instanceof RequestTimeout && failures === 2)) {
    client.options.reporter.warn(`${messageOf(error)}; still trying`);
  }
}
