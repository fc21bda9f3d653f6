import type { Reporter } from "../../base/reporter.ts";
import type { Cluster } from "../../k8s/cluster.ts";
import type { Kind, KubeObject, ObjectRef } from "../../k8s/objects.ts";

/** The most that an operator is given. It cannot write: a change is returned as a step. */
export interface ReadSession {
  cluster: Pick<
    Cluster,
    | "namespace"
    | "network"
    | "get"
    | "list"
    | "collect"
    | "column"
    | "schemaOf"
    | "can"
    | "apiResources"
    | "servedApis"
    | "discover"
  >;
  reporter: Reporter;
  /** A new one, with nothing cached yet. */
  cachedReader(scope?: CacheScope): CachedReader;
}

/** The user may not read it, so nothing is known: neither that it exists nor that it does not. */
export type Forbidden = "forbidden";

export type IndexKey = (object: KubeObject) => string | undefined;

/** One consistent look at the objects around those in hand. Each thing is fetched once, Secrets without values. */
export interface CachedReader {
  readonly now: number;
  find(ref: ObjectRef): Promise<KubeObject | undefined | Forbidden>;
  /** An undefined namespace means all of them. A kind that is not installed has no objects. */
  all(kind: Kind, namespace: string | undefined, fieldSelector?: string): Promise<KubeObject[] | Forbidden>;
  /** `key` is indexed by identity: pass a named function, not a fresh closure. */
  where(
    kind: Kind,
    namespace: string | undefined,
    key: IndexKey,
    value: string,
  ): Promise<KubeObject[] | Forbidden>;
  /** Anything else that is to be fetched once, such as a platform's answer. `key` starts with the operator's ID. */
  remote<T>(key: string, read: (cluster: ReadSession["cluster"]) => Promise<T>): Promise<T>;
  /** `find` then answers with this object. */
  remember(kind: Kind, object: KubeObject): void;
}

/** With a scope, a reader lists each kind once for its namespace (undefined: all), however many objects ask. */
export interface CacheScope {
  namespace: string | undefined;
  /** So many objects of a kind are fetched one by one before it is listed, which for plans is slow. */
  singleReads?: number;
}

/** The object if it exists and may be read. */
export function visible<T>(found: T | undefined | Forbidden): T | undefined {
  return found === "forbidden" ? undefined : (found as T | undefined);
}
