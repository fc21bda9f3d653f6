import { annotationOf } from "../../k8s/objects.ts";
import type { Holding, Links } from "../interface/holders.ts";
import type { Subject } from "../interface/kinds.ts";
import type { LostService } from "../interface/ledger.ts";
import { bindingKeys } from "./binding/stored.ts";
import { brokerLabel, brokerOf } from "./broker.ts";
import { externalIdOf } from "./identity.ts";
import { exchangeKind, isUser, permissionKinds, routeKind } from "./kinds.ts";

/** On the object through which an orphan is purged: the ID of its record. */
export const purgingKey = "kubectl-svcat/purging";

/** A user's name is in the status, which a record's manifest lacks. */
export function asDeclared({ ref: { kind }, identity, manifest }: LostService): Subject {
  return { kind, object: isUser(kind) ? { ...manifest, status: { username: identity.ids.user } } : manifest };
}

/** A user needs its permissions. A binding also needs its exchange, and the route from there. */
function linksOf({ ref: { kind }, identity: { ids }, manifest }: LostService): Links {
  const keyOf = (noun: string, name: string | undefined): string | undefined =>
    name && `${brokerLabel(brokerOf(manifest))} ${noun} ${name}`;
  if (isUser(kind)) {
    const keys = [keyOf("user", ids.user), keyOf("exchange", annotationOf(manifest, bindingKeys.exchange))];
    return { parts: keys.filter((key) => key !== undefined) };
  }
  if (permissionKinds.includes(kind)) return { asPart: keyOf("user", ids.user) };
  if (kind === routeKind) return { asPart: keyOf("exchange", ids.exchange) };
  return kind === exchangeKind ? { asPart: keyOf("exchange", ids.name) } : {};
}

export const holding: Holding = {
  idOf: (lost) => externalIdOf(asDeclared(lost)),
  linksOf,
  isShareable: true,
  isPurging: ({ object }) => annotationOf(object, purgingKey) !== undefined,
};
