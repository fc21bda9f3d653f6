import { collectResources, sourcesOf } from "../../engine/locate.ts";
import type { Session } from "../../engine/session.ts";
import { deletionRequestedAt } from "../../k8s/objects.ts";
import type { ServiceKind } from "../../operators/interface/kinds.ts";
import { holdsOwnFinalizer } from "../../operators/interface/kinds.ts";
import type { Operator, Resource } from "../../operators/operator.ts";

export interface StuckQuery {
  namespace: string | undefined;
  labelSelector?: string;
  olderThan: number;
  accepts(kind: ServiceKind): boolean;
}

export interface Terminating {
  stuck: Resource[];
  /** Not terminating for long enough yet. */
  young: Resource[];
  /** Old enough, but only other controllers' finalizers hold them, so there is nothing here to abandon. */
  heldByOthers: Resource[];
}

export async function findTerminating(
  session: Session,
  operators: Operator[],
  query: StuckQuery,
): Promise<Terminating> {
  const { namespace, labelSelector, olderThan, accepts } = query;
  const sources = sourcesOf(
    operators,
    (kind) => kind.namespaced && kind.finalizers.length > 0 && accepts(kind),
  );
  const { items } = await collectResources(session, sources, { namespace, labelSelector }, (resource) =>
    deletionRequestedAt(resource.object) === undefined ? undefined : resource,
  );
  const now = session.clock.now();
  const isOld = ({ object }: Resource): boolean =>
    olderThan === 0 || now - (deletionRequestedAt(object) ?? now) > olderThan;
  const old = items.filter(isOld);
  return {
    stuck: old.filter(holdsOwnFinalizer),
    young: items.filter((resource) => !isOld(resource)),
    heldByOthers: old.filter((resource) => !holdsOwnFinalizer(resource)),
  };
}
