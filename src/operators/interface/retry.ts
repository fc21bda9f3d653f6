import type { Advice } from "../../base/advice.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import type { PatchOperation } from "../../k8s/patch.ts";
import type { Subject } from "./kinds.ts";
import type { CachedReader, ReadSession } from "./reader.ts";
import type { Step } from "./steps.ts";

/** Durations are in milliseconds. What is absent takes its default; by default there is no limit. */
export interface RetryPolicy {
  maxRetries?: number;
  backoff?: number;
  maxBackoff?: number;
  recreate?: boolean;
  /** Only for an operator that keeps the policy itself. */
  reconcileInterval?: number;
}

/** The engine guards each write with the object's UID and version, and stores the count with it. */
export type Attempt =
  /** `statusPatch` is written first. With neither, storing the count is what sets off a new pass. */
  | { by: "patching"; patch?: PatchOperation[]; statusPatch?: PatchOperation[] }
  /** The object is deleted and this one created. The engine keeps it safe in between. `revokes`: it has credentials that work. */
  | { by: "replacing"; manifest: KubeObject; revokes?: boolean };

export type RetryDecision =
  /** Nothing has failed. */
  | { verdict: "well" }
  /** The operator is at work, retries by itself, or has not yet seen the last attempt. */
  | { verdict: "busy"; note?: string }
  | { verdict: "refused"; reason: string; advice?: Advice[] }
  | {
      verdict: "retriable";
      /** Completes "retrying the …": "provision", "update", "deletion". */
      operation: string;
      attempt: Attempt;
      /** For an operator that never gives up: so many milliseconds after the last attempt, its error is final. */
      timeout?: number;
      /** Said when the limit is reached. */
      note?: string;
    };

export interface RetryContext {
  reader: CachedReader;
  session: ReadSession;
  /** The user asks for a new object with a fresh ID. Refuse where that is unsafe or means nothing. */
  recreate: boolean;
  /** This run was given a limit, so it has to count attempts that the operator would also make by itself. */
  isLimited: boolean;
  /** Whether any record in the ledger holds this ID, in which case its service may hold data. */
  isRecorded(externalId: string): Promise<boolean>;
}

export interface Retrying {
  assess(resource: Subject, retryContext: RetryContext): RetryDecision | Promise<RetryDecision>;
  /** The next step of ending what an attempt has left running, when a run gives up. */
  stop?(resource: Subject): Step;
  /** How to get back the Secret of a ready object, where a new pass does not write it. */
  restoreSecret?(resource: Subject): Advice[];
  /** Changes whenever an operation succeeds, so that a count from before that success is dropped. */
  lastSuccess?(resource: Subject): string;
  /** True while even an annotation would disturb the operator. */
  mustNotWrite?(resource: Subject): boolean;
  /** For an operator that keeps and applies a policy itself. Others get ours, in an annotation. */
  ownPolicy?: {
    /** The next step of storing it, or with undefined of removing it. Refuses what it cannot express. */
    next(resource: Subject, policy: RetryPolicy | undefined): Step;
    /** Lines of `describe`, as label and value. */
    describe(resource: Subject): [string, string][];
  };
}
