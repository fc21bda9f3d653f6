import { second } from "../base/duration.ts";
import { messageOf } from "../base/errors.ts";
import { backoff, type Client } from "./client.ts";
import type { Change, Query } from "./cluster.ts";
import { ApiError, ConnectionError, isRefusal } from "./errors.ts";
import { Silence } from "./network-errors.ts";
import { type Kind, type KubeObject, resourceVersionOf, uidOf } from "./objects.ts";
import { collectionCall, getObject, listObjects, withKind } from "./read.ts";
import { refusalInStream } from "./refusals.ts";
import { readEvents } from "./streams.ts";

interface Followed {
  client: Client;
  kind: Kind;
  query: Query;
  stop: AbortSignal;
}

interface Snapshot {
  objects: KubeObject[];
  /** Undefined when the user may not list, which leaves nothing to watch from. */
  version: string | undefined;
}

/** The server is asked to end each watch after this long, so a stream that outlasts it is known to be dead. */
const longestWatch = 30 * second;
const grace = 5 * second;
const pollInterval = second;
const failuresBeforeWarning = 4;

export async function* follow(
  client: Client,
  kind: Kind,
  query: Query,
  stop: AbortSignal,
): AsyncGenerator<Change> {
  const { signal } = client.surroundings;
  try {
    yield* changes({ client, kind, query, stop: AbortSignal.any([signal, stop]) });
  } catch (error) {
    if (signal.aborted || !stop.aborted) throw error;
  }
}

async function* changes(followed: Followed): AsyncGenerator<Change> {
  const { clock } = followed.client.surroundings;
  let { objects, version } = await snapshot(followed);
  yield { type: "listed", objects };
  /** Attempts in a row that brought nothing, whether or not they failed. */
  let barren = 0;
  let expired = false;
  /** Whether `objects` is still all that the reader knows. */
  let isCurrent = true;
  while (version !== undefined) {
    const started = clock.now();
    let problem: unknown;
    let advanced = false;
    try {
      if (expired) {
        ({ objects, version } = await snapshot(followed));
        expired = false;
        isCurrent = true;
        yield { type: "listed", objects };
        if (version === undefined) break;
      }
      for await (const { change, reached } of watch(followed, version)) {
        advanced ||= reached !== version;
        version = reached || version;
        if (change === undefined) continue;
        isCurrent = false;
        yield change;
      }
    } catch (error) {
      if (mayNotWatch(error)) break;
      if (isRefusal(error, "expired")) expired = true;
      else if (isPassing(error)) problem = error;
      else throw error;
    }
    const ranItsCourse = problem === undefined && clock.now() - started >= second / 2;
    barren = advanced || ranItsCourse ? 0 : barren + 1;
    if (problem !== undefined) warnIfLasting(followed, problem, barren);
    if (barren > 1) await clock.sleep(backoff(barren - 1, clock.random()), followed.stop);
  }
  if (!isCurrent) {
    ({ objects } = await snapshot(followed));
    yield { type: "listed", objects };
  }
  yield* poll(followed, objects, version === undefined ? getOne : snapshot);
}

async function* watch(
  { client, kind, query, stop }: Followed,
  version: string,
): AsyncGenerator<{ change?: Change; reached: string }> {
  const patience = Math.min(client.limits.total || longestWatch, longestWatch);
  const timeoutSeconds = Math.ceil(patience / second);
  const call = collectionCall("watch", kind, query, {
    watch: true,
    resourceVersion: version,
    allowWatchBookmarks: true,
    timeoutSeconds,
  });
  const limits = {
    connect: client.limits.connect ?? client.limits.total,
    silence: timeoutSeconds * second + Math.min(patience, grace),
  };
  const body = await client.send({ ...call, limits, stop }, async (reply) => reply.body);
  for await (const { type, object } of readEvents(body)) {
    if (type === "ERROR") throw refusalInStream(object, { verb: "watch", kind, namespace: query.namespace });
    const reached = resourceVersionOf(object);
    if (type === "ADDED" || type === "MODIFIED" || type === "DELETED") {
      yield {
        change: { type: type === "DELETED" ? "deleted" : "changed", object: withKind(object, kind) },
        reached,
      };
    } else if (type === "BOOKMARK") yield { reached };
  }
}

/** For a user who may not watch. It reports differences only, as a watch would. */
async function* poll(
  followed: Followed,
  listed: KubeObject[],
  read: typeof snapshot,
): AsyncGenerator<Change> {
  const byUid = (objects: KubeObject[]): Map<string, KubeObject> =>
    new Map(objects.map((each) => [uidOf(each), each]));
  let known = byUid(listed);
  for (let failures = 0; ; ) {
    await followed.client.surroundings.clock.sleep(pollInterval, followed.stop);
    let present: Map<string, KubeObject>;
    try {
      present = byUid((await read(followed)).objects);
      failures = 0;
    } catch (error) {
      if (!isPassing(error)) throw error;
      warnIfLasting(followed, error, ++failures);
      continue;
    }
    for (const [uid, object] of known) if (!present.has(uid)) yield { type: "deleted", object };
    for (const [uid, object] of present) {
      if (resourceVersionOf(known.get(uid) ?? {}) !== resourceVersionOf(object))
        yield { type: "changed", object };
    }
    known = present;
  }
}

async function snapshot(followed: Followed): Promise<Snapshot> {
  const { client, kind, query, stop } = followed;
  try {
    const { items, resourceVersion } = await listObjects(client, kind, query, (object) => object, stop);
    return { objects: items, version: resourceVersion };
  } catch (error) {
    if (isRefusal(error, "forbidden") && onlyName(followed) !== undefined) return getOne(followed);
    throw error;
  }
}

/** The name, when the query can match no more than one object. */
function onlyName({ kind, query }: Followed): string | undefined {
  if (query.labelSelector || (kind.namespaced && !query.namespace)) return undefined;
  return /^metadata\.name==?([^,=\\]+)$/.exec(query.fieldSelector ?? "")?.[1];
}

async function getOne(followed: Followed): Promise<Snapshot> {
  const { client, kind, query, stop } = followed;
  const address = { kind, namespace: query.namespace, name: onlyName(followed) ?? "" };
  const object = await getObject(client, address, { metadataOnly: query.metadataOnly, stop });
  return { objects: object ? [object] : [], version: undefined };
}

function mayNotWatch(error: unknown): boolean {
  return error instanceof ApiError && (error.refusal === "forbidden" || error.status === 405);
}

function isPassing(error: unknown): boolean {
  return error instanceof ConnectionError || isRefusal(error, "server-error", "throttled");
}

function warnIfLasting({ client }: Followed, error: unknown, failures: number): void {
  if (failures === failuresBeforeWarning || (error instanceof Silence && failures === 2)) {
    client.surroundings.reporter.warn(`${messageOf(error)}; still trying`);
  }
}
