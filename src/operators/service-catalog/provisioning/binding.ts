import { type JsonObject, objectsAt } from "../../../base/values.ts";
import type { PlanEntry } from "../../../catalog/entries.ts";
import type { Origin } from "../../../catalog/parameters/merge.ts";
import { storedTransform } from "../../../catalog/secret-transforms.ts";
import { declaredType } from "../../../catalog/service-types.ts";
import { requireIntactDefaults } from "../../../catalog/stored-defaults.ts";
import { annotationOf, type KubeObject } from "../../../k8s/objects.ts";
import type { BindingRequest } from "../../interface/binding.ts";
import type { Draft } from "../../interface/provisioning.ts";
import type { ReadSession } from "../../interface/reader.ts";
import {
  type DefaultTransforms,
  defaultedKey,
  defaultsOf,
  defaultTransforms,
  earlierDefaults,
  earlierTransforms,
  markDefaulted,
  requireBindable,
  schemaRules,
  serviceTypeKey,
} from "../../shared/catalog/defaults.ts";
import { pathsToHide } from "../../shared/parameters/inline-secrets.ts";
import { settleParameters } from "../../shared/parameters/spec.ts";
import { holdFor, isHeld } from "../adoption/hold.ts";
import { bindingKind } from "../kinds.ts";
import { checkedManifest } from "./manifest.ts";
import { currentIn, readCatalogAround } from "./naming.ts";

export interface Completion {
  annotations: JsonObject;
  fields: JsonObject;
  origins: Origin[];
}

export async function draftBinding(
  request: BindingRequest,
  existing: KubeObject | undefined,
  session: ReadSession,
): Promise<Draft> {
  const { instance, instanceName, secretName } = request;
  const catalog = instance && (await readCatalogAround(instance, session));
  if (catalog && !existing) requireIntactDefaults(catalog);
  const plan = instance && catalog && currentIn(catalog, instance).plan;
  const { annotations, fields, origins } = await completeBinding(request, plan, existing, session);
  const externalID = request.flags["external-id"];
  const spec = {
    instanceRef: { name: instanceName },
    secretName,
    ...(externalID && { externalID }),
    ...fields,
    ...(existing &&
      isHeld(existing, "bound") && {
        parametersFrom: [holdFor("bound"), ...objectsAt(fields, "parametersFrom")],
      }),
  };
  const object = checkedManifest(bindingKind, request, annotations, spec);
  return {
    object,
    origins,
    maskedPaths: pathsToHide(request.parameters, [plan?.schemas.bind], [existing, object]),
  };
}

/** The parameters and transforms of a binding, with the plan's defaults, or the ones that it already got. */
export async function completeBinding(
  request: Pick<
    BindingRequest,
    "namespace" | "instance" | "instanceName" | "parameters" | "secretTransforms"
  >,
  plan: PlanEntry | undefined,
  existing: KubeObject | undefined,
  session: ReadSession,
): Promise<Completion> {
  const { namespace, instance, instanceName } = request;
  if (existing === undefined) checkBindable(instanceName, plan, session);
  const defaults = existing ? earlierDefaults(existing) : defaultsOf(plan, "bindParameters");
  const input = { ...request.parameters, validate: request.parameters.validate && existing === undefined };
  const rules = { defaults, ...schemaRules(plan, plan?.schemas.bind) };
  const { fields, origins, annotations } = await settleParameters(input, namespace, session, rules);

  const own = request.secretTransforms?.map((each) =>
    storedTransform(each, namespace, { name: "a secret transform" }),
  );
  const fallback = (): DefaultTransforms | undefined =>
    existing ? earlierTransforms(existing) : defaultTransforms(plan, namespace);
  const inherited = own === undefined ? fallback() : undefined;
  const transforms = own ?? inherited?.transforms ?? [];
  const typed = existing ?? instance;
  const type = typed && annotationOf(typed, serviceTypeKey);
  return {
    annotations: {
      ...annotations,
      [serviceTypeKey]: existing ? type : (type ?? (plan && declaredType(plan))),
      [defaultedKey]: markDefaulted(origins, defaults, inherited !== undefined),
    },
    fields: { ...fields, secretTransforms: transforms.length > 0 ? transforms : undefined },
    origins: [
      ...origins,
      ...transforms.map((value, index) => ({
        path: [`(secret transform ${index + 1})`],
        value,
        from: inherited?.from ?? "--secret-transform",
      })),
    ],
  };
}

function checkBindable(instanceName: string, plan: PlanEntry | undefined, { reporter }: ReadSession): void {
  if (plan === undefined) {
    reporter.warn(
      `the plan of instance/${instanceName} cannot be read, so nothing is checked and no default applies`,
    );
  } else requireBindable(instanceName, plan);
}
