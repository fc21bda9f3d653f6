import { svcat } from "../../base/advice.ts";
import { textAt } from "../../base/values.ts";
import { isTerminating } from "../../k8s/objects.ts";
import { argumentsFor } from "../naming.ts";
import type { Subject } from "../operator.ts";
import type { Circumstances, Prospect, Retrying } from "../retrying.ts";
import { instanceKind } from "./kinds.ts";
import { isUpdateDropped, isUpdateForced, status } from "./status.ts";

const ownRetries = "the BTP operator retries by itself, without limit, at intervals that grow from 10s to 3h";

function assess(subject: Subject, { recreate }: Circumstances): Prospect {
  if (recreate) {
    return {
      outlook: "refused",
      reason: "the BTP operator deletes and re-creates a failed creation by itself",
    };
  }
  const { phase, reason } = status(subject);
  if (phase === "ready") return { outlook: "well" };
  if (phase === "working" && !isUpdateDropped(subject)) return { outlook: "busy" };
  if (isUpdateDropped(subject) || restsAfterFailure(subject, reason)) {
    const statusPatch = [{ op: "add", path: "/status/forceReconcile", value: true } as const];
    return { outlook: "retriable", operation: "update", attempt: { by: "patching", statusPatch } };
  }
  if (phase === "retrying") return { outlook: "busy", note: ownRetries };
  return {
    outlook: "refused",
    reason: `the BTP operator cannot be made to try again after ${reason}`,
    advice: [{ say: "See what does help:", run: svcat("doctor", ...argumentsFor(subject)) }],
  };
}

/** To the operator a usable instance of the latest generation is finished, however its last operation went. */
function restsAfterFailure({ kind, object }: Subject, reason: string): boolean {
  const isUsable =
    kind === instanceKind && textAt(object, "status.ready") === "True" && !isTerminating(object);
  return isUsable && !isUpdateForced(object) && (reason === "UpdateFailed" || reason === "Failed");
}

export const retrying: Retrying = { assess };
