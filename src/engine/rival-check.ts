import { refOf } from "../k8s/objects.ts";
import type { RivalCheck } from "../operators/interface/adoption.ts";
import { heldByAnother } from "../operators/shared/held-by-another.ts";
import { hasSameName, objectsHolding, type ServiceRef } from "./holders.ts";
import type { Session } from "./session.ts";

/** `namespaces` are searched when the user may not list all of them. */
export function rivalCheck(
  session: Session,
  service: ServiceRef | undefined,
  namespaces: (string | undefined)[],
): RivalCheck {
  return async (own, reader) => {
    if (service === undefined) return undefined;
    const { objects } = await objectsHolding(reader, service, [
      session.cluster.namespace,
      own.namespace,
      ...namespaces,
    ]);
    const rival = objects.find(({ kind, object }) => !hasSameName(refOf(kind, object), own));
    return rival && heldByAnother(rival, service.id, service.operator.holding);
  };
}
