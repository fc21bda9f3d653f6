import type { Catalog, ClassEntry, Entry, PlanEntry, ScopeName } from "../../catalog/entries.ts";
import type { Kind, KubeObject } from "../../k8s/objects.ts";
import type { CatalogProvider } from "./catalog-provider.ts";
import type { Subject } from "./kinds.ts";
import type { Forbidden, ReadSession } from "./reader.ts";

/** Where classes and plans come from. */
export interface CatalogSource {
  /** Of its classes and plans. */
  kinds: Kind[];
  /** Present where classes and plans are no objects. */
  provider?: CatalogProvider;
  /** Sorted by name. What the user may not list is left out, and named in `gaps`. */
  read(session: ReadSession, query: CatalogQuery): Promise<Catalog>;
  /** The entry as a newer version of its object describes it. */
  reread<T extends Entry>(entry: T, object: KubeObject): T;
  /** An undefined namespace means all of them. */
  instancesOf?(
    session: ReadSession,
    plan: PlanEntry,
    namespace: string | undefined,
  ): Promise<Subject[] | Forbidden>;
}

export interface CatalogQuery {
  /** Undefined reads every namespace. */
  namespace: string | undefined;
  scope?: ScopeName | "all";
  /** Which classes' plans are wanted; undefined for all. With no function, plans do not wait for classes. */
  plansOf?: (classes: ClassEntry[]) => ClassEntry[] | undefined | Promise<ClassEntry[] | undefined>;
  /** A label selector for the classes, or for the plans. */
  selector?: { classes?: string; plans?: string };
  /** May come from the server's cache. Never for a read that decides a write. */
  displayOnly?: boolean;
  /** Leaves out schemas and bookkeeping, which are most of a large catalog. */
  brief?: boolean;
  /** This and the rest matter only to a provider. Brokers on request are left out unless they are named here. */
  brokers?: string[];
  /** No other broker is read, if one of those exists. */
  onlyNamedBrokers?: boolean;
  /** Also the cluster's brokers that the namespace's own take the place of. */
  withReplacedBrokers?: boolean;
  /** Asks the platform though there is a snapshot, which then serves only if that fails. */
  fresh?: boolean;
  /** Bounds each request to a platform. */
  timeout?: number;
}
