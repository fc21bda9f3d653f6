import { textAt } from "../../base/values.ts";
import { conditionOf, createdAt, isTerminating } from "../../k8s/objects.ts";
import type { Holding } from "../interface/holders.ts";
import { isHeld } from "./adoption/hold.ts";

/** The Open Service Broker API requires its IDs to be globally unique, so the broker is no part of one. */
export const holding: Holding = {
  idOf: ({ ref, identity: { ids } }) => (ref.kind.role === "binding" ? ids.binding_id : ids.instance_id),
  instanceIdOf: ({ identity }) => identity.ids.instance_id,
  boundAt({ object }) {
    if (!["Required", "Failed"].includes(textAt(object, "status.unbindStatus") ?? "")) return undefined;
    const ready = conditionOf(object, "Ready");
    return ready?.status === "True" ? ready.since : isTerminating(object) ? createdAt(object) : undefined;
  },
  isPurging: ({ object }) => isHeld(object, "purge"),
};
