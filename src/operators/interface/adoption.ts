import type { KubeObject, ObjectRef } from "../../k8s/objects.ts";
import type { Recorded } from "./deletion.ts";
import type { Role, ServiceKind, Subject } from "./kinds.ts";
import type { LostService, OrphanQuery } from "./ledger.ts";
import type { CachedReader, ReadSession } from "./reader.ts";
import type { Procedure, RefuseStep } from "./steps.ts";

/** Marks an instance whose service may be older than the object, and so may hold data whatever its status. */
export const adoptedKey = "kubectl-svcat/adopted";

export interface AdoptionRequest {
  /** The object to be. */
  ref: ObjectRef & { kind: ServiceKind };
  /** Undefined when the user gives the ID by hand. */
  lost?: LostService;
  /** For a composite: the orphans beneath it, each before its owner, and the objects that they are to be. */
  parts?: { ref: AdoptionRequest["ref"]; lost: LostService }[];
  /** Of each object that the ledger knows to have had the service. */
  formerUids?: string[];
  /** The user's flags. Class and plan, where given, win over what the ledger remembers. */
  externalId?: string;
  className?: string;
  planName?: string;
  brokerName?: string;
  /** The first write is shown and not made, so it should be the one that creates the object. */
  isDryRun?: boolean;
  /** A move is being checked. The old object is still there and ready, so the service exists. */
  isLive?: boolean;
}

export interface AdoptionProcedure extends Procedure {
  /** Run after a failure or a timeout. It takes the unfinished object away, and never harms the service. */
  undo?: Procedure;
  /** What may be lost by adopting, as sentences in lower case. A terminal is asked first. */
  warnings?: string[];
}

export interface Purge {
  /** The object through which the operator is made to delete the service. A purge by remote calls makes none. */
  ref: ObjectRef & { kind: ServiceKind };
  /** Done once that object is gone again. */
  procedure: Procedure;
  /**
   * Whether this state of the object proves that the service was deleted. Every state is shown to it.
   * Left out by a procedure that is done only once it has the proof itself.
   */
  confirms?(object: KubeObject): boolean;
  /** Whose credentials are used: `the Secret shop/dev-auth`. */
  through?: string;
  /** The bindings that lose their access, by their IDs. One that a live object holds stops the purge. */
  bindings?: { id: string; label: string }[];
  /** The live objects whose services are inside it. One that wants its service stops the purge. */
  occupants?: Subject[];
  /** What else it destroys. Each completes "also deletes …". */
  deletedWith?: string[];
  /** Whether another orphan is a part of this one, and so is purged before it. */
  parts?(other: LostService): boolean;
  /** Whether another orphan goes with it, so that its record is closed too. */
  takesAlong?(other: LostService): boolean;
}

/**
 * Refuses if a live object other than the one at `own` has the service's ID. Of two runs for one service, each
 * asks after it has created its object, so one sees the other.
 */
export type HolderCheck = (own: ObjectRef, reader: CachedReader) => Promise<RefuseStep | undefined>;

export interface PurgeRequest extends OrphanQuery {
  /** The object that an earlier run left. */
  unfinished: KubeObject | undefined;
  checkHolders: HolderCheck;
  recorded: Recorded;
}

/** The engine has made sure that nobody else holds the service. */
export interface Adoption {
  /** What can be adopted. */
  roles: Role[];
  /** Whether an orphan was directly beneath a composite, and so is adopted with it. */
  isPartOf?(part: LostService, composite: LostService): boolean;
  /**
   * Checks all that can be known beforehand, throwing to refuse, and writes nothing. The procedure creates
   * the object, or takes up the one that an earlier run left, and is done once that is ready (and retained,
   * where the operator can retain). It must refuse an object that it did not make.
   */
  prepare(
    request: AdoptionRequest,
    session: ReadSession,
    checkHolders: HolderCheck,
  ): Promise<AdoptionProcedure>;
  /** Likewise checks first and writes nothing. */
  preparePurge(request: PurgeRequest, session: ReadSession): Promise<Purge>;
}
