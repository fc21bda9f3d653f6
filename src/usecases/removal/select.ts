import { Failure } from "../../base/errors.ts";
import { inParallel } from "../../base/in-parallel.ts";
import {
  adviceOnUnreached,
  collectResources,
  isForbidden,
  pointingToUnreached,
  sourcesOf,
} from "../../engine/locate.ts";
import { uidOf } from "../../k8s/objects.ts";
import { visible } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";

/** In place of names. */
export interface Selection {
  /** Undefined means every object. */
  selector: string | undefined;
  /** Takes in the cluster-scoped ones too. */
  allNamespaces: boolean;
}

/** Finding none is no failure, so that a clean-up can run twice. */
export async function findSelected(
  context: UseCaseContext,
  role: "instance" | "binding",
  { selector: labelSelector, allNamespaces }: Selection,
): Promise<Resource[]> {
  const { cluster, operators, reporter } = context;
  const namespace = allNamespaces ? undefined : cluster.namespace;
  const sources = sourcesOf(operators, (kind) => kind.role === role && (kind.namespaced || allNamespaces));
  const listing = collectResources(context, sources, { namespace, labelSelector }, (resource) => resource);
  const { items, unread } = await pointingToUnreached(context, operators, listing);
  const broken = unread.find((one) => !isForbidden(one));
  if (broken)
    throw new Failure(`cannot tell what is selected, so nothing was changed: ${broken.error.message}`);
  for (const { say } of role === "instance" ? await adviceOnUnreached(context, operators) : [])
    reporter.notice(say);
  if (items.length === 0) {
    const where = namespace === undefined ? "" : ` in namespace ${namespace}`;
    reporter.notice(`No ${role}s ${labelSelector ? `match ${labelSelector}` : "found"}${where}.`);
  }

  // A composite takes its parts along.
  const reader = context.cachedReader({ namespace });
  const uids = new Set(items.map(({ object }) => uidOf(object)));
  const owners = await inParallel(items, async (item) =>
    visible(await item.operator.ownersOf?.(item, reader)),
  );
  return items.filter((_, index) => !owners[index]?.some(({ object }) => uids.has(uidOf(object))));
}
