// `provision --update` on an instance that exists.

import { type Difference, isEqual } from "../../catalog/parameters/compare.ts";
import { generationOf } from "../../k8s/objects.ts";
import { type PatchOperation, pointer } from "../../k8s/patch.ts";
import type { InstanceRequest } from "../../operators/interface/provisioning.ts";
import type { Procedure } from "../../operators/interface/steps.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import type { Outcome, OutcomeOptions } from "../outcome.ts";
import { applyUpdate } from "../update/update.ts";
import type { Mismatch } from "./create.ts";

/** All or nothing: a difference that no update can remove refuses the others too. */
export async function converge(
  context: UseCaseContext,
  existing: Resource,
  { choices, fields, refusal }: Mismatch,
  request: InstanceRequest & OutcomeOptions,
): Promise<Outcome> {
  const fixed = choices.filter(({ path }) => path[0] !== "plan");
  if (fixed.length > 0) throw refusal(fixed);
  const update = {
    ...request,
    plan: choices.length > 0 ? request.plan : undefined,
    unset: fields.filter(({ wanted }) => wanted === undefined).map(parameterName),
  };
  const procedure = await supported(existing.operator.provisioning).update(existing, update, context);

  const checked: Procedure = async (object, reader) => {
    const step = await procedure(object, reader);
    const isLast = step.action === "done" || (step.action === "patch" && step.subresource === undefined);
    if (!isLast || generationOf(object ?? {}) !== generationOf(existing.object)) return step;
    const patch = step.action === "patch" ? step.patch : [];
    const left = fields.filter((field) => !patch.some((operation) => removes(operation, field)));
    if (left.length > 0) throw refusal(left);
    return step;
  };
  return applyUpdate(context, existing, checked, update);
}

/** Some operators keep the parameters in the spec itself. */
function parameterName({ path }: Difference): string {
  return path.slice(path[0] === "parameters" ? 1 : 0).join(".");
}

/** Values are not compared, as a new plan may type them otherwise; but an update only ever adds to the list of Secrets. */
function removes(operation: PatchOperation, { path, wanted }: Difference): boolean {
  const [changed, differing] = [`${operation.path}/`, `${pointer("spec", ...path)}/`];
  if (operation.op === "test" || !(changed.startsWith(differing) || differing.startsWith(changed)))
    return false;
  return path[0] !== "parametersFrom" || (operation.op !== "remove" && isEqual(operation.value, wanted));
}
