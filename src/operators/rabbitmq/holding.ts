import type { Holding } from "../interface/holders.ts";
import { externalIdOf } from "./identity.ts";
import { userKind } from "./kinds.ts";

export const holding: Holding = {
  // A user's name is in the status, which a record's manifest lacks.
  idOf: ({ ref: { kind }, identity, manifest }) =>
    externalIdOf({
      kind,
      object: kind === userKind ? { ...manifest, status: { username: identity.ids.user } } : manifest,
    }),
  isShareable: true,
};
