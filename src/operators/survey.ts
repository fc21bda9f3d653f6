import { groupBy } from "../base/group-by.ts";
import { NotInstalled, unlessForbidden } from "../k8s/errors.ts";
import {
  type Address,
  addressOf,
  coreKinds,
  type Kind,
  type KubeObject,
  nameOf,
  namespaceOf,
} from "../k8s/objects.ts";
import type { Session } from "./session.ts";

/** The user may not read it, so nothing is known: neither that it exists nor that it does not. */
export type Hidden = "hidden";

type Key = (object: KubeObject) => string | undefined;

/** One consistent look at the objects around those in hand. Each thing is fetched once, Secrets without values. */
export interface Survey {
  readonly now: number;
  find(address: Address): Promise<KubeObject | undefined | Hidden>;
  /** An undefined namespace means all of them. A kind that is not installed has no objects. */
  all(kind: Kind, namespace: string | undefined, fieldSelector?: string): Promise<KubeObject[] | Hidden>;
  /** `key` is indexed by identity: pass a named function, not a fresh closure. */
  where(kind: Kind, namespace: string | undefined, key: Key, value: string): Promise<KubeObject[] | Hidden>;
  /** `find` then answers with this object. */
  remember(kind: Kind, object: KubeObject): void;
}

/** A wide survey lists each kind once for its namespace (undefined: all), however many objects ask. */
export interface Breadth {
  namespace: string | undefined;
  /** So many objects of a kind are fetched one by one before it is listed, which for plans is slow. */
  singleReads?: number;
}

function remembered<K, V>(memory: Map<K, V>, key: K, compute: () => V): V {
  if (!memory.has(key)) memory.set(key, compute());
  return memory.get(key) as V;
}

function keyOf({ kind, namespace, name }: Address): string {
  return JSON.stringify([kind.group, kind.plural, kind.namespaced && namespace, name]);
}

async function unlessHidden<T>(read: Promise<T>, absent: T): Promise<T | Hidden> {
  try {
    return await unlessForbidden(read, "hidden");
  } catch (error) {
    if (error instanceof NotInstalled) return absent;
    throw error;
  }
}

export function createSurvey({ cluster, clock }: Session, breadth?: Breadth): Survey {
  const objects = new Map<string, Promise<KubeObject | undefined | Hidden>>();
  const lists = new Map<string, Promise<KubeObject[] | Hidden>>();
  const singles = new Map<Kind, Set<string>>();
  const indexes = new Map<KubeObject[], Map<Key, Map<string | undefined, KubeObject[]>>>();

  const list = (kind: Kind, namespace?: string, fieldSelector?: string): Promise<KubeObject[] | Hidden> =>
    remembered(lists, JSON.stringify([kind.group, kind.plural, namespace, fieldSelector]), () =>
      unlessHidden(
        cluster.list(kind, { namespace, fieldSelector, metadataOnly: kind === coreKinds.secret }),
        [],
      ),
    );

  const get = (address: Address): Promise<KubeObject | undefined | Hidden> =>
    remembered(objects, keyOf(address), () =>
      unlessHidden(cluster.get(address, { metadataOnly: address.kind === coreKinds.secret }), undefined),
    );

  const lookUp = (listed: KubeObject[], key: Key, value: string | undefined): KubeObject[] => {
    const index = remembered(
      remembered(indexes, listed, () => new Map()),
      key,
      () => groupBy(listed, key),
    );
    return index.get(value) ?? [];
  };

  const isWide = (kind: Kind, namespace: string | undefined): boolean =>
    breadth !== undefined &&
    (!kind.namespaced || breadth.namespace === undefined || breadth.namespace === namespace);

  const all: Survey["all"] = async (kind, namespace, fieldSelector) => {
    if (!kind.namespaced || namespace === undefined) return list(kind, undefined, fieldSelector);
    if (breadth === undefined || breadth.namespace !== undefined) return list(kind, namespace, fieldSelector);
    const everywhere = await list(kind, undefined, fieldSelector);
    return everywhere === "hidden" ? everywhere : lookUp(everywhere, namespaceOf, namespace);
  };

  const where: Survey["where"] = async (kind, namespace, key, value) => {
    const listed = await all(kind, namespace);
    return listed === "hidden" ? listed : lookUp(listed, key, value);
  };

  const readsSingly = (address: Address): boolean => {
    const key = keyOf(address);
    if (objects.has(key)) return true;
    const names = remembered(singles, address.kind, () => new Set());
    if (names.size < (breadth?.singleReads ?? 0)) names.add(key);
    return names.has(key);
  };

  const find: Survey["find"] = async (address) => {
    // A cluster's users may get their own Namespace far more often than they may list all of them.
    const isOwnNamespace = address.kind === coreKinds.namespace && breadth?.namespace !== undefined;
    if (isOwnNamespace || !isWide(address.kind, address.namespace) || readsSingly(address))
      return get(address);
    const named = await where(address.kind, address.namespace, nameOf, address.name);
    return named === "hidden" ? named : named[0];
  };

  const remember: Survey["remember"] = (kind, object) => {
    objects.set(keyOf(addressOf(kind, object)), Promise.resolve(object));
  };

  return { now: clock.now(), find, all, where, remember };
}

/** The object if it exists and may be read. */
export function visible<T>(found: T | undefined | Hidden): T | undefined {
  return found === "hidden" ? undefined : (found as T | undefined);
}
