import { type ResourceName, requireResource } from "../../engine/locate.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { argumentsFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { type OutcomeListener, type OutcomeOptions, reportAndWait } from "../outcome.ts";
import { change } from "./change.ts";

export interface TouchRequest extends OutcomeOptions {
  target: Omit<ResourceName, "namespace">;
}

export async function touch(
  context: UseCaseContext,
  request: TouchRequest,
  listener: OutcomeListener,
): Promise<Resource> {
  const { operators, cluster } = context;
  const resource = await requireResource(context, operators, {
    ...request.target,
    namespace: cluster.namespace,
  });
  const procedureFor = supported(supported(resource.operator.provisioning).touch, argumentsFor(resource));
  const { object } = await change(context, resource, procedureFor(resource, context), request);
  return reportAndWait(context, { resource: { ...resource, object }, result: "touched" }, request, listener);
}
