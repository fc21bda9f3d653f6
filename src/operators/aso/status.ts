import { numberAt, objectsAt, textAt } from "../../base/values.ts";
import { conditionOf, isTerminating } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Status } from "../interface/status.ts";
import { isLatestGeneration, notSeenYet } from "../shared/objects.ts";

/** The severity says whether the operator is at work (Info), tries again (Warning) or has given up (Error). */
export function status({ object }: Subject): Status {
  const raw = objectsAt(object, "status.conditions").find(({ type }) => type === "Ready");
  const ready = conditionOf(object, "Ready");
  if (!ready || !isLatestGeneration(object, numberAt(raw, "observedGeneration"))) return notSeenYet(object);
  const { reason = "Unknown", message, since } = ready;
  if (ready.status === "True")
    return isTerminating(object) ? notSeenYet(object) : { phase: "ready", reason: "Ready", since };
  const severity = textAt(raw, "severity");
  const phase = severity === "Error" ? "failed" : severity === "Warning" ? "retrying" : "working";
  return { phase, reason, message, since };
}
