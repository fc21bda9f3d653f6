import type { KubeObject } from "../../k8s/objects.ts";
import type { Subject } from "./kinds.ts";
import type { LostService } from "./ledger.ts";

/** What becomes of a new object that the operator mistakes for an orphan's. */
export type Collision = "takes-over" | "never-works";

/** An orphan is a part of the one that has its `asPart` among its `parts`. */
export interface Links {
  asPart?: string;
  parts?: string[];
}

/**
 * What tells one service from another. An object's ID is its `facts().externalId`; objects and records of one
 * kind with the same ID stand for the same service.
 */
export interface Holding {
  /** The ID that the object had. Undefined if it never had one. */
  idOf(lost: LostService): string | undefined;
  /** For a binding, the ID of its instance, if the record has it. */
  instanceIdOf?(lost: LostService): string | undefined;
  /** For an operator that finds services by name. A binding's draft comes with its instance, where that is known. */
  collision?(draft: Subject, lost: LostService, instance: KubeObject | undefined): Collision | undefined;
  /**
   * For an operator that unbinds against whichever instance has the name by then: when a binding got the
   * credentials that it still has to revoke.
   */
  boundAt?(binding: Subject): number | undefined;
  /** For credentials that a rotation set aside in a Secret of their own: the one that workloads had them from. */
  formerSecretOf?(lost: LostService): string | undefined;
  /** For a login that is of no use without other objects, each of which gets its own record. */
  linksOf?(lost: LostService): Links;
  /** Several objects may declare one service, and all of them work. */
  isShareable?: boolean;
  /** The object exists only so that the operator deletes an orphan. */
  isPurging?(subject: Subject): boolean;
}
