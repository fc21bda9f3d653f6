import type { Catalog, ClassEntry, Entry, PlanEntry, ScopeName, Settings } from "../catalog/entries.ts";
import type { Kind, KubeObject } from "../k8s/objects.ts";
import type { PatchOperation } from "../k8s/patch.ts";
import type { Forbidden } from "./cached-reader.ts";
import type { ServiceKind, Subject } from "./operator.ts";
import type { Session } from "./session.ts";

export interface CatalogQuery {
  /** Undefined reads every namespace. */
  namespace: string | undefined;
  scope?: ScopeName | "all";
  /** Which classes' plans are wanted; undefined for all. With no function, plans do not wait for classes. */
  plansOf?: (classes: ClassEntry[]) => ClassEntry[] | undefined;
  /** A label selector for the classes, or for the plans. */
  selector?: { classes?: string; plans?: string };
  /** May come from the server's cache. Never for a read that decides a write. */
  displayOnly?: boolean;
  /** Leaves out schemas and bookkeeping, which are most of a large catalog. */
  brief?: boolean;
}

/** A key that is present is changed, and cleared if its value is undefined. */
export interface SettingsChange extends Settings {
  /** Marks a plan as a default, with this rank. */
  defaultRank?: number;
}

export interface BrokerRequest {
  name: string;
  scope: ScopeName;
  /** Of the Secret, and of a namespaced broker. */
  namespace: string;
  url: string;
  auth?: { method: "basic" | "bearer"; secret: string };
  /** PEM. */
  certificates?: string;
  skipTls: boolean;
  classRestrictions: string[];
  planRestrictions: string[];
  relistBehavior?: "duration" | "manual";
  /** Milliseconds. */
  relistDuration?: number;
}

/** For an operator that keeps classes and plans in the cluster. Nothing here writes. */
export interface Cataloguing {
  /** Of its classes and plans. */
  kinds: Kind[];
  /** Sorted by name. What the user may not list is left out, and named in `gaps`. */
  read(session: Session, query: CatalogQuery): Promise<Catalog>;
  /** The entry as a newer version of its object describes it. */
  reread<T extends Entry>(entry: T, object: KubeObject): T;
  /** An undefined namespace means all of them. */
  instancesOf(
    session: Session,
    plan: PlanEntry,
    namespace: string | undefined,
  ): Promise<Subject[] | Forbidden>;

  /** The operations that store the change, with no guard. Empty when it is stored already. */
  store(entry: Entry, change: SettingsChange): PatchOperation[];
  /** A user-defined copy of a cluster-wide entry, whose `object` is yet to be created. */
  copyClass(original: ClassEntry, name: string, settings: Settings): ClassEntry;
  copyPlan(original: PlanEntry, name: string, settings: Settings, into: ClassEntry): Promise<PlanEntry>;

  brokerKind(scope: ScopeName): ServiceKind;
  brokerManifest(request: BrokerRequest): KubeObject;
  /** How a registered broker differs from the manifest, one line for each field. */
  brokerDifferences(registered: KubeObject, manifest: KubeObject): string[];
  /** Makes the operator fetch the broker's catalog again. */
  relist(broker: KubeObject): PatchOperation[];
}
