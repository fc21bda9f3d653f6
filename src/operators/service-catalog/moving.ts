import { textAt } from "../../base/values.ts";
import type { Moving } from "../interface/moving.ts";
import { ownParametersFrom } from "./adoption/hold.ts";

export const moving: Moving = {
  secretsNamedBy: ({ object }) =>
    ownParametersFrom(object).flatMap((source) => textAt(source, "secretKeyRef.name") ?? []),
  // Unmarked, the new instance would send the broker a provision.
  rights: ({ kind }, namespace) => [{ verb: "patch", kind, namespace, subresource: "status" }],
};
