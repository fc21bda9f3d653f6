import type { Access } from "../../k8s/cluster.ts";
import type { Subject } from "./kinds.ts";
import type { CachedReader, ReadSession } from "./reader.ts";
import type { Procedure } from "./steps.ts";

/** On a binding from the first write of a rotation to the last: its `RotationState`, as JSON. */
export const rotatingKey = "kubectl-svcat/rotating";
/** When a binding's credentials were made, where that was not when the object was. */
export const issuedAtKey = "kubectl-svcat/issued-at";

export interface RotationState {
  /** A UUID. Whatever the rotation makes is named after it, the record of the old credentials included. */
  id: string;
  /** The external ID of the old credentials. */
  from: string;
  at: string;
}

export interface RotationRequest {
  binding: Subject;
  state: RotationState;
  /** An earlier run began it. */
  isResumed: boolean;
}

/** Both procedures are about the binding's name, and are run again from the start after a kill. */
export interface RotationPlan {
  /** Done once new credentials exist. It refuses only if the old ones are as they were, which ends the rotation. */
  issue?: Procedure;
  /** Done once the Secret holds the new ones. Until it does, the binding keeps the old external ID. */
  install?: Procedure;
  /**
   * For an operator that gives the old credentials an object of their own: that object, until it is gone. With
   * any other they get a record before `install`, and are revoked by purging it.
   */
  retired?(reader: CachedReader): Promise<Subject | undefined>;
  /** Why the old credentials stop working the moment that there are new ones, as a clause. */
  noOverlap?: string;
  /** Beyond patching the binding. */
  rights: Access[];
  /** What `install` drops without a call to the broker, which an admission policy may forbid. */
  abandons?: Subject;
}

/** New credentials in the same Secret. */
export interface Rotation {
  /** Checks all that can be known beforehand, throwing to refuse, and writes nothing. */
  prepare(request: RotationRequest, session: ReadSession): Promise<RotationPlan>;
  /** It holds credentials that are on their way in or out, and is not rotated itself. */
  isTransient?(binding: Subject): boolean;
  /** Where a rotation leaves the name empty for a moment: the binding that this object is to become. */
  successorOf?(binding: Subject): Subject | undefined;
  /** When the operator last made new credentials by itself. */
  rotatedAt?(binding: Subject): number | undefined;
}
