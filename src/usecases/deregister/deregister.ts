import { attempt } from "../../base/in-parallel.ts";
import { findResource, inScope, type ResourceName } from "../../engine/locate.ts";
import { noteClusterBroker } from "../catalog/cluster-wide.ts";
import type { UseCaseContext } from "../context.ts";
import { reportMissing } from "../removal/missing.ts";
import { type RemovalListener, type RemovalRequest, remove } from "../removal/remove.ts";

export interface DeregisterRequest extends RemovalRequest {
  name: string;
  scope: "namespace" | "cluster" | "all";
}

export async function deregister(
  context: UseCaseContext,
  request: DeregisterRequest,
  listener: RemovalListener,
): Promise<void> {
  const { operators, reporter } = context;
  const { name, scope } = request;
  const brokerIn = (where: DeregisterRequest["scope"]): ResourceName => ({
    word: "broker",
    name,
    accepts: inScope(where),
  });
  const broker = await findResource(context, operators, brokerIn(scope));
  if (broker) {
    if (!broker.kind.namespaced) noteClusterBroker(context, name);
    return remove(context, [broker], request, listener);
  }
  await reportMissing(context, brokerIn(scope), request, listener);
  const otherScope = scope === "cluster" ? "namespace" : "cluster";
  const outcome = await attempt(() => findResource(context, operators, brokerIn(otherScope)));
  if ("value" in outcome && outcome.value)
    reporter.notice(`There is a broker of that name under --scope ${otherScope}.`);
}
