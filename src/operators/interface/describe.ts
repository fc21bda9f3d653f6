import type { Priced } from "../../catalog/costs.ts";
import type { PlanQuery } from "../../catalog/selection.ts";
import type { ObjectRef } from "../../k8s/objects.ts";
import type { Branch } from "../../render/tree.ts";
import type { Subject } from "./kinds.ts";
import type { CachedReader, ReadSession } from "./reader.ts";
import type { DeletionPolicyState } from "./retention.ts";

/** What `get` and `describe` show beyond the status. */
export interface Describing {
  facts(resource: Subject): Facts;
  /** Further lines of `describe`, as label and value. */
  details?(resource: Subject, reader: CachedReader): Promise<[string, string][]>;

  /** The user who created it, where the operator has recorded that. */
  creatorOf?(resource: Subject): string | undefined;
  /** For a composite: all that it is made of, each with its state. */
  tree?(resource: Subject, reader: CachedReader): Promise<Branch | undefined>;
  /** Today's catalog entries for a listing, in as few requests as their number allows. */
  offerings?(
    refs: OfferingRef[],
    session: ReadSession,
    extent: OfferingExtent,
  ): Promise<(ref: OfferingRef) => Offering>;
  /** Starts to fetch the names that `offerings` will need, for a listing of every namespace that is still arriving. */
  prefetchNames?(session: ReadSession): void;
}

/** What the object says of itself, with no further request. */
export interface Facts {
  className?: string;
  planName?: string;
  /** Another plan that was asked for, and is not in force. An `offering` knows better. */
  requestedPlanName?: string;
  serviceType?: string;
  /** Where the instance itself names its broker. */
  brokerName?: string;
  /** Where today's names and costs can be looked up. */
  offering?: OfferingRef;
  /** A binding's instance. */
  instance?: ObjectRef;
  /** The Secret that the operator generates for this object, in its namespace. */
  secretName?: string;
  /** Where that Secret is, if the object has no namespace. */
  secretNamespace?: string;
  /** A broker's address. */
  url?: string;
  externalId?: string;
  /** What deleting the object does to the service. Undefined where there is no choice. */
  deletionPolicy?: DeletionPolicyState;
}

export interface OfferingRef {
  class: ObjectRef;
  /** The plan that the object asks for. */
  plan?: ObjectRef;
  /** The plan that the broker last heard of. */
  planId?: string;
  /** What the instance says, where classes and plans are found by that and not by reference. */
  query?: PlanQuery;
  /** Set while an update has not succeeded, so that `plan` may not be in force. The names are the object's own. */
  unsettled?: { inForce?: string; requested?: string };
}

export interface Offering extends Priced {
  className?: string;
  /** The plan in force, which the costs are of. */
  planName?: string;
  /** Another plan that was asked for, and is not in force. */
  requestedPlanName?: string;
  brokerName?: string;
  serviceType?: string;
}

/** With "names", the rest of an offering may be left out. */
export type OfferingExtent = "names" | "whole";
