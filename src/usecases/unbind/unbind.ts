import { Failure } from "../../base/errors.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { findResource, type ResourceName } from "../../engine/locate.ts";
import { bindingsOf, strandedBindings } from "../../engine/relatives.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import type { UseCaseContext } from "../context.ts";
import { openRecords, reportMissing } from "../removal/missing.ts";
import { type RemovalListener, type RemovalRequest, remove } from "../removal/remove.ts";
import { findSelected } from "../removal/select.ts";

export interface UnbindRequest extends RemovalRequest {
  instances: ResourceName[];
  /** With none, every binding of the instances goes. Otherwise only these, which must be theirs. */
  bindings: ResourceName[];
}

export async function unbind(
  context: UseCaseContext,
  request: UnbindRequest,
  listener: RemovalListener,
): Promise<void> {
  if (request.selection)
    return remove(context, await findSelected(context, "binding", request.selection), request, listener);
  const bindings =
    request.bindings.length > 0
      ? await findNamed(context, request, listener)
      : (await inParallel(request.instances, (each) => findAllOf(context, each, request, listener))).flat();
  await remove(context, bindings, request, listener);
}

async function findNamed(
  context: UseCaseContext,
  request: UnbindRequest,
  listener: RemovalListener,
): Promise<Resource[]> {
  const found = await inParallel(request.bindings, (target) =>
    findResource(context, context.operators, target),
  );
  const bindings = found.filter((binding) => binding !== undefined);
  const instanceNames = request.instances.map(({ name }) => name);
  const stray = bindings.find(
    (binding) =>
      instanceNames.length > 0 &&
      !instanceNames.some((name) => name === binding.operator.facts(binding).instance?.name),
  );
  if (stray)
    throw new Failure(`${labelFor(stray)} does not bind ${instanceNames.join(" or ")}; nothing was changed`);
  for (const target of request.bindings.filter((_, index) => found[index] === undefined))
    await reportMissing(context, target, request, listener);
  return bindings;
}

async function findAllOf(
  context: UseCaseContext,
  target: ResourceName,
  request: RemovalRequest,
  listener: RemovalListener,
): Promise<Resource[]> {
  const instance = await findResource(context, context.operators, target);
  if (instance) supported(instance.operator.binding);
  const bindings = instance
    ? await bindingsOf(instance, context.cachedReader())
    : await strandedBindings(context, context.operators, target);
  if (bindings === "forbidden") {
    throw new Failure(`you may not list the bindings of ${target.name}`, {
      advice: [{ say: "Name each with --name." }],
    });
  }
  if (bindings.length > 0) return bindings;
  if (instance || (request.abandon && (await hadBindingsAbandoned(context, target.name)))) {
    context.reporter.notice(`${instance ? labelFor(instance) : `instance/${target.name}`} has no bindings.`);
  } else {
    await reportMissing(context, target, request, listener);
  }
  return [];
}

/** So that the command can run twice, also for an instance that went without a record of its own. */
async function hadBindingsAbandoned(context: UseCaseContext, instanceName: string): Promise<boolean> {
  return (await openRecords(context)).some(
    ({ record, source }) =>
      source?.operator.facts({ ...source, object: record.manifest }).instance?.name === instanceName,
  );
}
