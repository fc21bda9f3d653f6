import { numberAt, objectsAt, textAt } from "../base/values.ts";
import { type Call, type Client, readObject, readResource } from "./client.ts";
import type { Query } from "./cluster.ts";
import { isRefusal } from "./errors.ts";
import { Garbled } from "./network-errors.ts";
import { type Address, apiVersionOf, type Kind, type KubeObject, resourceVersionOf } from "./objects.ts";
import { collectionPath, objectPath, withQuery } from "./paths.ts";
import { readList } from "./streams.ts";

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

type Picker<T> = (object: KubeObject) => T | undefined;

/** Also the most that a list may hold and still count as small. */
const pageSize = 500;
/** Enough to learn a list's size, at little cost when the answer is to read it from the cache after all. */
const probeSize = 25;

export async function getObject(
  client: Client,
  address: Address,
  { metadataOnly, stop }: { metadataOnly?: boolean; stop?: AbortSignal } = {},
): Promise<KubeObject | undefined> {
  const path = objectPath(address);
  if (path === undefined) return undefined;
  const accept = metadataOnly ? acceptOnly("PartialObjectMetadata") : undefined;
  try {
    const call: Call = { method: "GET", path, purpose: { verb: "get", ...address }, accept, stop };
    return withKind(await client.send(call, readResource), address.kind);
  } catch (error) {
    if (isRefusal(error, "not-found")) return undefined;
    throw error;
  }
}

export async function listObjects<T>(
  client: Client,
  kind: Kind,
  query: Query,
  pick: Picker<T>,
  stop?: AbortSignal,
): Promise<Listing<T>> {
  const readPage = (parameters: Record<string, string | number | undefined>): Promise<Page<T>> =>
    client.send({ ...collectionCall("list", kind, query, parameters), stop }, async ({ body }) => {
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
    if (isRefusal(error, "expired")) return readPage({});
    throw error;
  }
  return { items: pages.flat(1) as T[], resourceVersion: page.resourceVersion };
}

export async function servedApis(client: Client): Promise<Set<string>> {
  const answer = await client.send({ method: "GET", path: "/apis" }, readObject);
  if (answer.kind !== "APIGroupList") throw new Garbled();
  const versions = objectsAt(answer, "groups").flatMap((group) => objectsAt(group, "versions"));
  return new Set(versions.flatMap((version) => textAt(version, "groupVersion") ?? []));
}

export function collectionCall(
  verb: "list" | "watch",
  kind: Kind,
  { namespace, labelSelector, fieldSelector, metadataOnly }: Query,
  parameters: Record<string, string | number | boolean | undefined>,
): Call {
  const shape = verb === "list" ? "PartialObjectMetadataList" : "PartialObjectMetadata";
  return {
    method: "GET",
    path: withQuery(collectionPath(kind, namespace), { labelSelector, fieldSelector, ...parameters }),
    purpose: { verb, kind, namespace },
    accept: metadataOnly ? acceptOnly(shape) : undefined,
  };
}

/** With no fallback to plain JSON, which would bring a Secret's values. */
function acceptOnly(shape: string): string {
  return `application/json;as=${shape};g=meta.k8s.io;v=v1`;
}

/** The items of a built-in list name no kind, and bare metadata names one of its own. */
export function withKind(object: KubeObject, kind: Kind): KubeObject {
  if (object.kind === kind.kind) return object;
  const { apiVersion: _version, kind: _kind, ...rest } = object;
  return { apiVersion: apiVersionOf(kind), kind: kind.kind, ...rest };
}
