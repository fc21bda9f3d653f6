import type { Clock } from "../base/clock.ts";
import { groupBy } from "../base/group-by.ts";
import { memoize } from "../base/memoize.ts";
import type { Cluster } from "../k8s/cluster.ts";
import { NotInstalled, unlessForbidden } from "../k8s/errors.ts";
import { isNamespaceName } from "../k8s/names.ts";
import {
  coreKinds,
  type Kind,
  type KubeObject,
  nameOf,
  namespaceOf,
  type ObjectRef,
  refOf,
} from "../k8s/objects.ts";
import type { CachedReader, CacheScope, Forbidden, IndexKey } from "../operators/interface/reader.ts";

function remembered<K, V>(memory: Map<K, V>, key: K, compute: () => V): V {
  if (!memory.has(key)) memory.set(key, compute());
  return memory.get(key) as V;
}

function keyOf({ kind, namespace, name }: ObjectRef): string {
  return JSON.stringify([kind.group, kind.plural, kind.subset, kind.namespaced && namespace, name]);
}

async function orForbidden<T>(read: Promise<T>, absent: T): Promise<T | Forbidden> {
  try {
    return await unlessForbidden(read, "forbidden");
  } catch (error) {
    if (error instanceof NotInstalled) return absent;
    throw error;
  }
}

export function createCachedReader(
  { cluster, clock }: { cluster: Cluster; clock: Clock },
  scope?: CacheScope,
): CachedReader {
  const objects = new Map<string, Promise<KubeObject | undefined | Forbidden>>();
  const lists = new Map<string, Promise<KubeObject[] | Forbidden>>();
  const answers = new Map<string, Promise<unknown>>();
  const singlesOf = memoize((_: Kind) => new Set<string>());
  const indexesOf = memoize((listed: KubeObject[]) => memoize((key: IndexKey) => groupBy(listed, key)));

  const list = (kind: Kind, namespace?: string, fieldSelector?: string): Promise<KubeObject[] | Forbidden> =>
    remembered(lists, JSON.stringify([kind.group, kind.plural, kind.subset, namespace, fieldSelector]), () =>
      orForbidden(
        cluster.list(kind, { namespace, fieldSelector, metadataOnly: kind === coreKinds.secret }),
        [],
      ),
    );

  const get = (ref: ObjectRef): Promise<KubeObject | undefined | Forbidden> =>
    remembered(objects, keyOf(ref), () =>
      orForbidden(cluster.get(ref, { metadataOnly: ref.kind === coreKinds.secret }), undefined),
    );

  const lookUp = (listed: KubeObject[], key: IndexKey, value: string | undefined): KubeObject[] =>
    indexesOf(listed)(key).get(value) ?? [];

  const isWide = (kind: Kind, namespace: string | undefined): boolean =>
    scope !== undefined &&
    (!kind.namespaced || scope.namespace === undefined || scope.namespace === namespace);

  const all: CachedReader["all"] = async (kind, namespace, fieldSelector) => {
    if (!kind.namespaced || namespace === undefined) return list(kind, undefined, fieldSelector);
    if (scope === undefined || scope.namespace !== undefined) return list(kind, namespace, fieldSelector);
    const everywhere = await list(kind, undefined, fieldSelector);
    return everywhere === "forbidden" ? everywhere : lookUp(everywhere, namespaceOf, namespace);
  };

  const where: CachedReader["where"] = async (kind, namespace, key, value) => {
    const listed = await all(kind, namespace);
    return listed === "forbidden" ? listed : lookUp(listed, key, value);
  };

  const readsSingly = (ref: ObjectRef): boolean => {
    const key = keyOf(ref);
    if (objects.has(key)) return true;
    const names = singlesOf(ref.kind);
    if (names.size < (scope?.singleReads ?? 0)) names.add(key);
    return names.has(key);
  };

  const find: CachedReader["find"] = async (ref) => {
    // A reference in an object may hold any text, and that is no fault of the command line.
    if (ref.kind.namespaced && !isNamespaceName(ref.namespace ?? "")) return undefined;
    // A cluster's users may get their own Namespace far more often than they may list all of them.
    const isOwnNamespace = ref.kind === coreKinds.namespace && scope?.namespace !== undefined;
    if (isOwnNamespace || !isWide(ref.kind, ref.namespace) || readsSingly(ref)) return get(ref);
    const named = await where(ref.kind, ref.namespace, nameOf, ref.name);
    return named === "forbidden" ? named : named[0];
  };

  const remember: CachedReader["remember"] = (kind, object) => {
    objects.set(keyOf(refOf(kind, object)), Promise.resolve(object));
  };

  const remote = <T>(key: string, read: (cluster: Cluster) => Promise<T>): Promise<T> =>
    remembered(answers, key, () => read(cluster)) as Promise<T>;

  return { now: clock.now(), find, all, where, remote, remember };
}
