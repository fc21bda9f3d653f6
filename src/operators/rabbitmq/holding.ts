import { annotationOf } from "../../k8s/objects.ts";
import type { Holding } from "../interface/holders.ts";
import type { Subject } from "../interface/kinds.ts";
import type { LostService } from "../interface/ledger.ts";
import { externalIdOf } from "./identity.ts";
import { isUser } from "./kinds.ts";

/** On the object through which an orphan is purged: the ID of its record. */
export const purgingKey = "kubectl-svcat/purging";

/** A user's name is in the status, which a record's manifest lacks. */
export function asDeclared({ ref: { kind }, identity, manifest }: LostService): Subject {
  return { kind, object: isUser(kind) ? { ...manifest, status: { username: identity.ids.user } } : manifest };
}

export const holding: Holding = {
  idOf: (lost) => externalIdOf(asDeclared(lost)),
  isShareable: true,
  isPurging: ({ object }) => annotationOf(object, purgingKey) !== undefined,
};
