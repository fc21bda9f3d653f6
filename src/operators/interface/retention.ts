import type { KubeObject } from "../../k8s/objects.ts";
import type { Subject } from "./kinds.ts";
import type { CachedReader } from "./reader.ts";
import type { Step } from "./steps.ts";

export const deletionPolicies = ["retain", "delete"] as const;
export type DeletionPolicy = (typeof deletionPolicies)[number];
/** `retain-requested`: the object asks to be retained, but deleting it would still delete the service. */
export type DeletionPolicyState = DeletionPolicy | "retain-requested";

export function formatDeletionPolicy(state: DeletionPolicyState | undefined): string {
  return state === "retain-requested" ? "retain requested, NOT in force" : (state ?? "");
}

export const deletionPolicyKey = "kubectl-svcat/deletion-policy";

export interface Retention {
  /**
   * The next step of putting the policy in force; refuses a kind that has no such choice. Done only once
   * `facts` reads that policy back. The engine keeps the record.
   */
  next(resource: Subject, policy: DeletionPolicy, reader: CachedReader): Step | Promise<Step>;
  /** Marks a new object as one to be retained, where it cannot be until it is ready. */
  requested?(manifest: KubeObject): KubeObject;
}
