import { numberAt } from "../../base/values.ts";
import { conditionOf, isTerminating } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Status } from "../interface/status.ts";
import { isLatestGeneration, notSeenYet } from "../shared/objects.ts";

const underWay = ["Updating", "Creating", "Deleting", "Deleted", "DependencyNotReady"];
/** These stay true of an object whatever is asked of it. */
const lasting = ["DeleteFailed", "Deleting", "Unmanaged"];

/** The controller never gives up, but an object that no controller manages stays as it is. */
export function status({ object }: Subject): Status {
  const ready = conditionOf(object, "Ready");
  if (ready === undefined) return notSeenYet(object);
  const { reason = "Unknown", message, since } = ready;
  const isCurrent = isLatestGeneration(object, numberAt(object, "status.observedGeneration"));
  if (!isCurrent && !lasting.includes(reason)) return notSeenYet(object);
  if (ready.status === "True")
    return isTerminating(object) ? notSeenYet(object) : { phase: "ready", reason: "Ready", since };
  const phase = reason === "Unmanaged" ? "failed" : underWay.includes(reason) ? "working" : "retrying";
  return { phase, reason, message, since };
}
