import { addressOf } from "../k8s/objects.ts";
import { heldByAnother } from "../operators/held.ts";
import type { RivalCheck } from "../operators/keeping.ts";
import type { Session } from "../operators/session.ts";
import { hasSameAddress, objectsHolding, type ServiceRef } from "./holders.ts";

/** `namespaces` are searched when the user may not list all of them. */
export function rivalCheck(
  session: Session,
  service: ServiceRef | undefined,
  namespaces: (string | undefined)[],
): RivalCheck {
  return async (own, survey) => {
    if (service === undefined) return undefined;
    const { objects } = await objectsHolding(survey, service, [
      session.cluster.namespace,
      own.namespace,
      ...namespaces,
    ]);
    const rival = objects.find(({ kind, object }) => !hasSameAddress(addressOf(kind, object), own));
    return rival && heldByAnother(rival, service.id, service.operator.holding);
  };
}
