import { formatAge } from "../../base/duration.ts";
import type { Summary } from "../../engine/summaries.ts";
import { formatDeletionPolicy } from "../../operators/interface/retention.ts";
import type { Cell } from "../../render/surface.ts";

/** Starts with Go svcat's word for the same state, except that a pending deletion outranks everything. */
export function statusCell({ status, facts, offering, deletionRequestedAt }: Summary, now: number): Cell {
  if (deletionRequestedAt !== undefined) {
    return {
      text: `SCHEDULED FOR DELETION (${formatAge(now - deletionRequestedAt)}, ${status.reason})`,
      tone: "alarm",
    };
  }
  const state = status.phase === "failed" ? `Failed (${status.reason})` : status.reason;
  const requested = offering?.requestedPlanName ?? facts.requestedPlanName;
  const word = requested === undefined ? state : `${state}, plan ${requested} requested`;
  const policy = facts.deletionPolicy ?? "delete";
  if (policy === "retain-requested")
    return { text: `${word} (${formatDeletionPolicy(policy)})`, tone: "bad" };
  const tone = ({ ready: "good", working: "pending", retrying: "bad", failed: "bad" } as const)[status.phase];
  return { text: policy === "retain" ? `${word} (retained)` : word, tone };
}
