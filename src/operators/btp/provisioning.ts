import { textAt } from "../../base/values.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import { manifestOf } from "../../k8s/objects.ts";
import { type PatchOperation, removeFields } from "../../k8s/patch.ts";
import type { Provisioning } from "../interface/provisioning.ts";
import { noTouch, offeringFields, updating } from "../shared/drafting.ts";
import { changeParameters, settleParameters } from "../shared/parameters/spec.ts";
import { instanceKind } from "./kinds.ts";

export const whereListed =
  "`btp list services/offering` and `btp list services/plan` list the offerings and plans.";

function changePlan(instance: KubeObject, plan: string | undefined): PatchOperation[] {
  if (plan === undefined || plan === textAt(instance, "spec.servicePlanName")) return [];
  // The old plan's ID would contradict the new name.
  return [
    { op: "add", path: "/spec/servicePlanName", value: plan },
    ...removeFields(instance, "spec.servicePlanID"),
  ];
}

export const provisioning: Provisioning = {
  flags: [],
  kindFor: () => instanceKind,

  async draft(request, _existing, session) {
    const offering = offeringFields(request, whereListed);
    const { fields, origins } = await settleParameters(request.parameters, request.namespace, session);
    return { object: manifestOf(instanceKind, request, { ...offering, ...fields }), origins };
  },

  update: (_resource, request, session) =>
    updating(instanceKind, async (instance) => [
      ...changePlan(instance, request.plan),
      ...(await changeParameters(instance, request, session)),
    ]),

  touch: noTouch("the BTP operator"),
};
