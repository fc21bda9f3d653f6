import { formatDuration } from "../../base/duration.ts";
import { listOf } from "../../base/words.ts";
import { adviceOnUnreached, collectResources, pointingToUnreached, sourcesOf } from "../../engine/locate.ts";
import { deletionRequestedAt } from "../../k8s/objects.ts";
import { foreignFinalizers, holdsOwnFinalizer } from "../../operators/interface/kinds.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelsFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { type AbandonListener, type AbandonRequest, abandon } from "./abandon.ts";

export type AbandonStuckRequest = AbandonRequest & Required<Pick<AbandonRequest, "stuck">>;

/** Up to so many classes or plans are read one by one, which is quicker than listing them with their schemas. */
const singleReads = 256;

/** Abandons whatever has been terminating for too long. */
export async function abandonStuck(
  context: UseCaseContext,
  request: AbandonStuckRequest,
  listener: AbandonListener,
): Promise<void> {
  const { cluster, clock, reporter } = context;
  const { allNamespaces, selector: labelSelector, olderThan, role } = request.stuck;
  const namespace = allNamespaces ? undefined : cluster.namespace;
  const sources = sourcesOf(
    context.operators,
    (kind) =>
      (kind.namespaced || (allNamespaces && kind.discovered === true)) &&
      kind.finalizers.length > 0 &&
      (role === undefined || kind.role === role),
  );
  const listing = collectResources(context, sources, { namespace, labelSelector }, (resource) =>
    deletionRequestedAt(resource.object) === undefined ? undefined : resource,
  );
  const { items } = await pointingToUnreached(context, context.operators, listing);
  for (const { say } of role === undefined ? await adviceOnUnreached(context, context.operators) : [])
    reporter.notice(say);
  const now = clock.now();
  const isOld = ({ object }: Resource): boolean =>
    olderThan === 0 || now - (deletionRequestedAt(object) ?? now) > olderThan;
  const old = items.filter(isOld);

  const young = items.filter((resource) => !isOld(resource));
  if (young.length > 0)
    reporter.notice(
      `Left to run, as terminating for less than --older-than ${formatDuration(olderThan)}: ${labelsFor(young)}.`,
    );
  const heldByOthers = old.filter((resource) => !holdsOwnFinalizer(resource));
  if (heldByOthers.length > 0) {
    const holders = [...new Set(heldByOthers.flatMap(foreignFinalizers))];
    reporter.warn(
      `only other controllers' finalizers (${listOf(holders)}) hold ${labelsFor(heldByOthers)}, and those are never touched`,
    );
  }
  const stuck = old.filter(holdsOwnFinalizer);
  await abandon(context, stuck, request, listener, context.cachedReader({ namespace, singleReads }));
  if (stuck.length === 0) reporter.notice("Nothing is stuck that could be abandoned.");
}
