import { numberAt, objectsAt, textAt } from "../base/values.ts";
import type { Query } from "./cluster.ts";
import { ignoreNotFound, isStatusError, StatusError } from "./errors.ts";
import {
  apiVersionOf,
  isInSubset,
  type Kind,
  type KubeObject,
  type ObjectRef,
  resourceVersionOf,
  subsetSelector,
} from "./objects.ts";
import { collectionPath, objectPath, withQuery } from "./paths.ts";
import type { Request, RestClient } from "./transport/client.ts";
import { readList, readObject, readResource } from "./transport/decode.ts";

export interface Listing<T> {
  items: T[];
  /** Where a watch takes over. */
  resourceVersion: string;
}

interface Page<T> extends Listing<T> {
  size: number;
  next: string | undefined;
  /** The server counts only when there is no selector. */
  remaining: number | undefined;
}

type ReadOptions = Pick<Request, "stop" | "waits">;

/** Also the most that a list may hold and still count as small. */
const pageSize = 500;
/** Enough to learn a list's size, at little cost when the answer is to read it from the cache after all. */
const probeSize = 25;

export async function getObject(
  client: RestClient,
  ref: ObjectRef,
  { metadataOnly, ...options }: ReadOptions & { metadataOnly?: boolean } = {},
): Promise<KubeObject | undefined> {
  const path = objectPath(ref);
  if (path === undefined) return undefined;
  const headers = metadataOnly ? acceptOnly("PartialObjectMetadata") : undefined;
  const request: Request = { method: "GET", path, info: { verb: "get", ...ref }, headers, ...options };
  const object = await client.send(request, readResource).catch(ignoreNotFound);
  return object && isInSubset(object, ref.kind) ? withKind(object, ref.kind) : undefined;
}

export async function listObjects<T>(
  client: RestClient,
  kind: Kind,
  query: Query,
  pick: (object: KubeObject) => T | undefined,
  options: ReadOptions = {},
): Promise<Listing<T>> {
  const readPage = (parameters: Record<string, string | number | undefined>): Promise<Page<T>> =>
    client.send({ ...collectionRequest("list", kind, query, parameters), ...options }, async ({ body }) => {
      const items: T[] = [];
      let size = 0;
      const list = await readList(body, (object) => {
        const item = pick(withKind(object, kind));
        if (item !== undefined) items.push(item);
        size++;
      });
      return {
        items,
        size,
        resourceVersion: resourceVersionOf(list),
        next: textAt(list, "metadata.continue"),
        remaining: numberAt(list, "metadata.remainingItemCount"),
      };
    });

  if (query.cached) return readPage({ resourceVersion: "0" });
  const isWide = !(kind.namespaced && query.namespace) && !query.labelSelector && !query.fieldSelector;
  let page = await readPage({ limit: query.displayOnly && isWide ? probeSize : pageSize });
  const pages = [page.items];
  let seen = page.size;
  try {
    while (page.next !== undefined) {
      if (query.displayOnly && seen + (page.remaining ?? 1) > pageSize)
        return await readPage({ resourceVersion: "0" });
      page = await readPage({ limit: pageSize, continue: page.next });
      pages.push(page.items);
      seen += page.size;
    }
  } catch (error) {
    // The snapshot that the pages came from is gone. A list in one piece cannot expire.
    if (isStatusError(error, "expired")) return readPage({});
    throw error;
  }
  return { items: pages.flat(1) as T[], resourceVersion: page.resourceVersion };
}

export async function readColumn(
  client: RestClient,
  kind: Kind,
  query: Query,
  header: string,
): Promise<Map<string, string> | undefined> {
  const request = collectionRequest("list", kind, query, { includeObject: "None", resourceVersion: "0" });
  const table = await client.send({ ...request, headers: acceptOnly("Table") }, readObject).catch((error) => {
    if (!(error instanceof StatusError && error.status === 406)) throw error;
  });
  const headers = objectsAt(table, "columnDefinitions").map(({ name }) => name);
  if (headers[0] !== "Name" || !headers.includes(header)) return undefined;
  const position = headers.indexOf(header);
  return new Map(
    objectsAt(table, "rows").flatMap(({ cells }): [string, string][] => {
      const [name, value] = Array.isArray(cells) ? [cells[0], cells[position]] : [];
      return typeof name === "string" && typeof value === "string" ? [[name, value]] : [];
    }),
  );
}

export function collectionRequest(
  verb: "list" | "watch",
  kind: Kind,
  { namespace, labelSelector: given, fieldSelector, metadataOnly }: Query,
  parameters: Record<string, string | number | boolean | undefined>,
): Request {
  const labelSelector = [subsetSelector(kind), given].filter(Boolean).join(",");
  const shape = verb === "list" ? "PartialObjectMetadataList" : "PartialObjectMetadata";
  return {
    method: "GET",
    path: withQuery(collectionPath(kind, namespace), { labelSelector, fieldSelector, ...parameters }),
    info: { verb, kind, namespace },
    headers: metadataOnly ? acceptOnly(shape) : undefined,
  };
}

/** With no fallback to plain JSON, which would bring a Secret's values. */
function acceptOnly(shape: string): Request["headers"] {
  return { Accept: `application/json;as=${shape};g=meta.k8s.io;v=v1` };
}

/** The items of a built-in list name no kind, and bare metadata names one of its own. */
export function withKind(object: KubeObject, kind: Kind): KubeObject {
  if (object.kind === kind.kind) return object;
  const { apiVersion: _version, kind: _kind, ...rest } = object;
  return { apiVersion: apiVersionOf(kind), kind: kind.kind, ...rest };
}
