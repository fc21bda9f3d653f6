import type { Kind, KubeObject, ObjectRef } from "../../k8s/objects.ts";
import type { ServiceKind, Subject } from "./kinds.ts";
import type { LostService } from "./ledger.ts";
import type { CachedReader, Forbidden, ReadSession } from "./reader.ts";
import type { Procedure } from "./steps.ts";

/** What a deletion waits for, and what it destroys. */
export interface Deleting {
  /** What uses this object: an instance's bindings, a broker's instances. The instance may be gone. */
  dependents(ref: ObjectRef & { kind: ServiceKind }, reader: CachedReader): Promise<Subject[] | Forbidden>;
  /** Asked before an ordinary deletion. It throws to refuse. */
  checkDeletion?(resource: Subject, reader: CachedReader): Promise<void>;
  /** Why the operator may let the object go and leave its service, as a clause. Such a deletion gets a record. */
  mayOutliveDeletion?(
    resource: Subject,
    reader: CachedReader,
    recorded: Recorded,
  ): Promise<string | undefined>;
  /** Just before the deletion: brings up to date the status that `mayOutliveDeletion` goes by. */
  recheck?(resource: Subject, session: ReadSession): Promise<Procedure>;
  /** It never made its service, so deleting it could only destroy a namesake. `abandon` drops it, with no record. */
  mustSpare?(resource: Subject): boolean;
  /** The objects that hold its service, and that the garbage collector deletes after it. */
  parts?(resource: Subject, reader: CachedReader): Promise<Subject[] | Forbidden>;
  /** The composites that it is part of, nearest first. One that is live makes it again, so it cannot go alone. */
  ownersOf?(resource: Subject, reader: CachedReader): Promise<Subject[] | Forbidden>;
  /** The objects whose deletion destroys this service too, whatever its own policy. */
  containers?(resource: Subject, reader: CachedReader): Promise<Subject[]>;
  /** Whether this recorded service goes with it, so that the record is closed with its own. */
  takesAlong?(resource: Subject, lost: LostService): boolean;
  /** Asked once the object has vanished, with its last state. */
  verifyDeletion?(resource: Subject, reader: CachedReader): Promise<DeletionVerdict>;
  /** The object was watched to vanish in this very state. Undefined unless that is no way for a deletion to end. */
  unfinishedDeletion?(resource: Subject): UnfinishedDeletion | undefined;
  /** What else its deletion destroys. Each completes "also deletes …", as "every queue in it" does. */
  deletedWith?(resource: Subject, reader: CachedReader, recorded: Recorded): Promise<string[]>;
  /** Only where this state of the object proves it. That an object has vanished proves nothing. */
  serviceState?(resource: Subject): "deleted" | "never-created" | undefined;
}

/** `why` is a clause. A service that `remains` gets a record. With `isPending`, asking again soon may tell more. */
export type DeletionVerdict =
  | { state: "deleted" }
  | { state: "remains"; why: string }
  | { state: "unknown"; why: string; isPending?: boolean };

export type UnfinishedDeletion = Exclude<DeletionVerdict, { state: "deleted" }>;

/** The manifests that the ledger holds of this cluster's retained and abandoned objects of a kind. */
export type Recorded = (kind: Kind) => Promise<KubeObject[]>;
