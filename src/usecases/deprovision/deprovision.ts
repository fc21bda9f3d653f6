import { inParallel } from "../../base/in-parallel.ts";
import { findResource, type ResourceName, sourcesFor } from "../../engine/locate.ts";
import { strandedBindings } from "../../engine/relatives.ts";
import type { Resource } from "../../operators/operator.ts";
import { abandon } from "../abandon/abandon.ts";
import type { UseCaseContext } from "../context.ts";
import { reportMissing } from "../removal/missing.ts";
import type { RemovalListener, RemovalRequest } from "../removal/remove.ts";
import { findSelected } from "../removal/select.ts";
import { deleteInstances, requireBindings } from "./delete-instances.ts";

export interface DeprovisionRequest extends RemovalRequest {
  targets: ResourceName[];
  /** Their bindings go too, even where the instance is gone already. */
  cascade: boolean;
}

/** Every name is looked up before anything changes. */
export async function deprovision(
  context: UseCaseContext,
  request: DeprovisionRequest,
  listener: RemovalListener,
): Promise<void> {
  const { operators } = context;
  const { targets, cascade, selection } = request;
  if (selection) {
    const instances = await findSelected(context, "instance", selection);
    return deleteInstances(context, { instances, stranded: [] }, request, listener);
  }
  const found = await inParallel(targets, (target) => findResource(context, operators, target));
  const instances = found.filter((resource) => resource !== undefined);

  const stranded: Resource[] = [];
  for (const target of targets.filter((_, index) => found[index] === undefined)) {
    const mayHaveBindings =
      cascade && sourcesFor(operators, target.word).some(({ kind }) => kind.noun === "instance");
    const bindings = mayHaveBindings ? await strandedBindings(context, operators, target) : [];
    if (bindings.length === 0) await reportMissing(context, target, request, listener);
    stranded.push(...bindings);
  }

  if (!request.abandon) return deleteInstances(context, { instances, stranded }, request, listener);
  const bindings = cascade ? await inParallel(instances, (each) => requireBindings(context, each)) : [];
  await abandon(context, [...instances, ...bindings.flat(), ...stranded], request, listener);
}
