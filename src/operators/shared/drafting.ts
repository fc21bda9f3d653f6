import { svcat } from "../../base/advice.ts";
import { UsageError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/values.ts";
import { mergeLayers, nest } from "../../catalog/parameters/merge.ts";
import { isTerminating, type Kind, type KubeObject } from "../../k8s/objects.ts";
import type { PatchOperation } from "../../k8s/patch.ts";
import type { InstanceRequest, OperatorFlag, OwnFlags } from "../interface/provisioning.ts";
import { done, type Procedure, patchUnchanged } from "../interface/steps.ts";
import type { Unsupported } from "../interface/unsupported.ts";

/** With no catalog to choose from, both must be named. */
export function offeringFields(
  { class: offering, plan = "" }: InstanceRequest,
  whereListed: string,
): JsonObject {
  const slash = plan.indexOf("/");
  const [owner, planName] = slash < 0 ? [offering, plan] : [plan.slice(0, slash), plan.slice(slash + 1)];
  if (!owner || !planName || owner !== (offering ?? owner)) {
    throw new UsageError("name one offering and its plan, with --class and --plan", {
      advice: [{ say: whereListed }],
    });
  }
  return { serviceOfferingName: owner, servicePlanName: planName };
}

/** The fields of those flags that were given and name one. */
export function specFromFlags(flags: OperatorFlag[], given: OwnFlags): JsonObject {
  const layers = flags.flatMap(({ name, value, field }) => {
    const text = given[name];
    if (text === undefined || field === undefined) return [];
    return [{ from: name, values: nest(field.path.split("."), value === undefined ? true : text) }];
  });
  return mergeLayers(layers).values;
}

/** `changes` is asked again after each conflict, and is empty once the object says what was asked. */
export function updating(kind: Kind, changes: (object: KubeObject) => Promise<PatchOperation[]>): Procedure {
  return async (object) => {
    if (!object || isTerminating(object)) return { action: "refuse", reason: "it is being deleted" };
    const patch = await changes(object);
    return patch.length === 0 ? done : patchUnchanged(kind, object, "update the spec", patch);
  };
}

export function noTouch(operator: string): Unsupported {
  return {
    unsupported: `${operator} has no counter of update requests to raise`,
    adviceFor: (object) => [
      { say: "After a failure, try again:", run: svcat("retry", ...object) },
      { say: "To change it, see:", run: svcat("update", "instance", "--help") },
    ],
  };
}
