import type { Holding } from "../holding.ts";
import { isHeld } from "./keeping/hold.ts";

/** The Open Service Broker API requires its IDs to be globally unique, so the broker is no part of one. */
export const holding: Holding = {
  idOf: ({ address, identity: { ids } }) =>
    address.kind.role === "binding" ? ids.binding_id : ids.instance_id,
  instanceIdOf: ({ identity }) => identity.ids.instance_id,
  isPurging: ({ object }) => isHeld(object, "purge"),
};
