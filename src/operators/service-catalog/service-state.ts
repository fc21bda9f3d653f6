import { textAt } from "../../base/values.ts";
import { isTerminating } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { hasFailed, isTurnedAway } from "./state.ts";

/** The controller writes the broker's confirmation into the status before it removes its finalizer. */
export function serviceState({ kind, object }: Subject): "deleted" | "never-created" | undefined {
  const deletion = textAt(object, `status.${kind.role === "binding" ? "unbindStatus" : "deprovisionStatus"}`);
  if (deletion === "Succeeded" && isTerminating(object)) return "deleted";
  // A new instance says NotRequired too, until the moment that its provision is sent.
  return deletion === "NotRequired" && (hasFailed(object) || isTurnedAway(object))
    ? "never-created"
    : undefined;
}
