import type { Priced } from "../../catalog/costs.ts";
import type { KubeObject, ObjectRef } from "../../k8s/objects.ts";
import type { ServiceKind, Subject } from "./kinds.ts";
import type { CachedReader, ReadSession } from "./reader.ts";
import type { Procedure } from "./steps.ts";

/** What the ledger records of a service, so that it can be found without its object. */
export interface Recording {
  identify(resource: Subject, reader: CachedReader): Promise<Identity>;
  /** Before many are identified: gives the reader, in few requests, what it would fetch one by one. */
  prefetch?(resources: Subject[], reader: CachedReader, session: ReadSession): Promise<void>;
  /** How to delete an abandoned service by hand, as lines. `kind` is the Kubernetes kind that it had. */
  cleanUp(kind: string, record: Identity & { manifest?: KubeObject }): string[];
  /** Asks the platform, and changes nothing. An error is shown as the reason why it is not known. */
  findService?(orphan: OrphanQuery, session: ReadSession): Promise<Existence>;
  /** The object only points at something that is not its to delete, so abandoning it leaves no orphan. */
  isBorrowed?(resource: Subject): boolean;
}

/** All that is needed to find the service again once its object is gone. */
export interface Identity extends Priced {
  /** The URL holds no credentials. */
  broker?: {
    name?: string;
    url?: string;
    /** How it was registered to be called. Absent when that is not known. */
    auth?: "basic" | "bearer" | "none";
    tls?: "own-ca" | "unverified";
  };
  /** By the names that the other side uses: `instance_id`, `plan_id`, `vhost`. */
  ids: Record<string, string>;
  className?: string;
  planName?: string;
  /** For a composite: the UIDs of the objects directly beneath it, which are those of their records. */
  parts?: string[];
}

/** The entries of `Identity.ids` that the ledger compares, if an operator records them. All others are opaque. */
export const idNames = { instance: "instance_id", class: "service_id", plan: "plan_id" } as const;

/** A service without an object, as the ledger remembers it. */
export interface LostService {
  /** Of the object that it had. */
  uid: string;
  ref: ObjectRef & { kind: ServiceKind };
  identity: Identity;
  manifest: KubeObject;
}

/** An orphan, with what else the cluster and the ledger know of its service. */
export interface OrphanQuery {
  lost: LostService;
  /** False where a developer submitted the record, who could have written anything in it. */
  isVerified: boolean;
  /** Of each object that the ledger knows to have had the service. */
  formerUids: string[];
  /** For a binding, the live object that stands for its service. */
  instance: KubeObject | undefined;
  /** For a binding, the last manifest that the ledger has of its service. */
  formerInstance: KubeObject | undefined;
}

/** `detail` and `why` are clauses. */
export type Existence =
  { state: "exists"; detail?: string } | { state: "gone" } | { state: "unknown"; why: string; probe?: Probe };

/** A way to find out that writes to the cluster, and so is taken only when the user asks for it. */
export interface Probe {
  ref: ObjectRef;
  procedure: Procedure;
  /** Once the procedure is done. */
  answer(): Existence;
}
