import { UsageError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/values.ts";
import { type KubeObject, manifestOf } from "../../k8s/objects.ts";
import { type PatchOperation, removeFields } from "../../k8s/patch.ts";
import type { Binding } from "../interface/binding.ts";
import type { Subject } from "../interface/kinds.ts";
import type { OperatorFlag, OwnFlags, Provisioning } from "../interface/provisioning.ts";
import type { ReadSession } from "../interface/reader.ts";
import { done, type Procedure, patchStatus, patchUnchanged } from "../interface/steps.ts";
import { offeringFields, specFromFlags, updating } from "../shared/drafting.ts";
import { retryAdvice } from "../shared/naming.ts";
import { changeParameters, settleParameters } from "../shared/parameters/spec.ts";
import { isBeingAdopted } from "./adoption/gates.ts";
import {
  describesLatestRequest,
  generationOf,
  isUpdateForced,
  isUsable,
  runningOperation,
} from "./conditions.ts";
import { bindingKind, instanceKind } from "./kinds.ts";
import { noteFormerPlan, requestedPlanOf } from "./plan-in-force.ts";
import { instanceOf } from "./references.ts";
import { resend } from "./resend.ts";

const whereListed = "`btp list services/offering` and `btp list services/plan` list the offerings and plans.";

const externalName: OperatorFlag = {
  name: "external-name",
  value: "name",
  description: "SAP BTP: its name in Service Manager; the object's if not given",
  field: { path: "externalName", label: "BTP name" },
};

const instanceFlags: OperatorFlag[] = [
  externalName,
  {
    name: "plan-id",
    value: "id",
    description: "SAP BTP: the plan's ID, where several plans have the same names",
    field: { path: "servicePlanID", label: "Plan ID" },
  },
  {
    name: "data-center",
    value: "name",
    description: "SAP BTP: the data center, for an offering of another one",
    field: { path: "dataCenter", label: "Data center" },
  },
  {
    name: "access-secret",
    value: "name",
    description: "SAP BTP: the Secret in the operator's management namespace that opens the subaccount",
    field: { path: "btpAccessCredentialsSecret", label: "Access Secret" },
  },
  {
    name: "shared",
    description: "SAP BTP: let other environments of the subaccount use the instance",
    field: { path: "shared", label: "Shared" },
  },
];

const longestExternalName = 100;

/** The operator puts the name into its queries unescaped, and could then neither create nor delete the object. */
function ownFields(flags: OperatorFlag[], given: OwnFlags): JsonObject {
  const name = given[externalName.name] ?? "";
  if (name.includes("'") || name.length > longestExternalName) {
    throw new UsageError("the BTP operator cannot use this --external-name", {
      advice: [{ say: `Give at most ${longestExternalName} characters, with no single quote.` }],
    });
  }
  return specFromFlags(flags, given);
}

function changePlan(instance: KubeObject, plan: string | undefined): PatchOperation[] {
  if (plan === undefined || plan === requestedPlanOf(instance)) return [];
  // The old plan's ID would contradict the new name.
  return [
    { op: "add", path: "/spec/servicePlanName", value: plan },
    ...removeFields(instance, "spec.servicePlanID"),
  ];
}

function touch({ kind, object: shown }: Subject, session: ReadSession): Procedure {
  const isRequested = (object: KubeObject): boolean =>
    generationOf(object) > generationOf(shown) || (isUpdateForced(object) && !describesLatestRequest(object));
  return async (object) => {
    if (object === undefined || isRequested(object)) return done;
    if (runningOperation(object) !== undefined || isBeingAdopted(object))
      return { action: "wait", for: "the operation that is under way" };
    if (!isUsable(object)) {
      const advice = [retryAdvice({ kind, object }, "After a failure, try again:")];
      return { action: "refuse", reason: "it is not ready, so there is nothing to update", advice };
    }
    const { patch, statusPatch = [] } = await resend(object, session);
    const does = "have the operator send an update";
    return patch.length > 0
      ? patchUnchanged(kind, object, does, patch)
      : patchStatus(kind, object, does, statusPatch);
  };
}

export const provisioning: Provisioning = {
  flags: instanceFlags,
  kindFor: () => instanceKind,

  async draft(request, _existing, session) {
    const chosen = { ...offeringFields(request, whereListed), ...ownFields(instanceFlags, request.flags) };
    const { fields, origins } = await settleParameters(request.parameters, request.namespace, session);
    return { object: manifestOf(instanceKind, request, { ...chosen, ...fields }), origins };
  },

  update: (_resource, request, session) =>
    updating(instanceKind, async (instance) => {
      const changes = [
        ...changePlan(instance, request.plan),
        ...(await changeParameters(instance, request, session)),
      ];
      if (changes.length === 0) return [];
      // Both may begin by adding the map of annotations.
      const note = noteFormerPlan(instance, request.plan ?? requestedPlanOf(instance));
      return [...changes, ...note.filter(({ path }) => !changes.some((other) => other.path === path))];
    }),

  touch,
};

export const binding: Binding = {
  flags: [externalName],
  kind: bindingKind,
  crossesNamespaces: true,

  async draft(request, existing, session) {
    const { namespace, instanceNamespace = namespace } = request;
    const own = ownFields([externalName], request.flags);
    const { fields, origins } = await settleParameters(request.parameters, namespace, session);
    // A binding may name its own namespace, or leave it out.
    const isImplied = instanceNamespace === ((existing && instanceOf(existing)?.namespace) ?? namespace);
    const spec = {
      serviceInstanceName: request.instanceName,
      ...(isImplied ? {} : { serviceInstanceNamespace: instanceNamespace }),
      secretName: request.secretName,
      ...own,
      ...fields,
    };
    return { object: manifestOf(bindingKind, request, spec), origins };
  },
};
