import { inNamespace, svcat } from "../../base/advice.ts";
import { attempt } from "../../base/in-parallel.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { isFromNamespace } from "../../engine/ledger/record.ts";
import {
  findResource,
  NotFound,
  notFound,
  nounFor,
  type ResourceName,
  sourcesOfTarget,
} from "../../engine/locate.ts";
import { removalOf } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { isOfChosenOperator, readLedger } from "../find-orphan.ts";
import { type RemovalListener, type RemovalRequest, repeatedFlags } from "./remove.ts";

/**
 * Reports a name that has no object. That is no failure under `ignoreNotFound`, nor when an earlier run, or
 * another admin, has abandoned it already.
 */
export async function reportMissing(
  context: UseCaseContext,
  target: ResourceName,
  request: RemovalRequest,
  listener: RemovalListener,
): Promise<void> {
  if (request.ignoreNotFound) return;
  const kinds = (await sourcesOfTarget(context, context.operators, target)).map(({ kind }) => kind);
  const open = request.abandon ? await openRecords(context) : [];
  const earlier = open.findLast(
    ({ record, source, presence }) =>
      presence === "gone" && record.object.name === target.name && source && kinds.includes(source.kind),
  );
  if (earlier) return listener.onAlreadyGone(earlier.record);
  listener.onError(
    (await wrongKind(context, target, request)) ?? (await notFound(context, context.operators, target)),
  );
}

/** Those of the chosen operators in this namespace, with those of cluster-wide objects. */
export function openRecords(context: UseCaseContext): Promise<Orphan[]> {
  const { namespace } = context.cluster;
  return readLedger(context).openRecords(
    (record) => isFromNamespace(record, namespace) && isOfChosenOperator(context, record),
  );
}

/** Bindings are often named after their instance, so the nearest name would remove far more than was meant. */
async function wrongKind(
  context: UseCaseContext,
  target: ResourceName,
  request: RemovalRequest,
): Promise<NotFound | undefined> {
  const noun = nounFor(context.operators, target.word);
  if (noun !== "instance" && noun !== "binding") return undefined;
  const word = noun === "instance" ? "binding" : "instance";
  const outcome = await attempt(() => findResource(context, context.operators, { ...target, word }));
  const other = "value" in outcome ? outcome.value : undefined;
  if (other === undefined) return undefined;
  if (word === "instance") {
    const run = svcat("get", "bindings", ...inNamespace(context.cluster.namespace));
    return new NotFound(`${target.name} is an instance, not a binding`, {
      advice: [{ say: "See the bindings' names:", run }],
    });
  }
  const run = svcat(...removalOf(other), ...repeatedFlags(request));
  return new NotFound(`${target.name} is a binding, not an instance`, {
    advice: [{ say: "To remove that one binding:", run }],
  });
}
