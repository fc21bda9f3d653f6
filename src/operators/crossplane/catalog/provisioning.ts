// `-p X=…` sets `spec.X` of a claim or composite.

import { Failure } from "../../../base/errors.ts";
import { groupBy } from "../../../base/group-by.ts";
import { type JsonObject, objectAt, textAt } from "../../../base/values.ts";
import { type KubeObject, manifestOf, qualifiedPlural } from "../../../k8s/objects.ts";
import type { ServiceKind, Subject } from "../../interface/kinds.ts";
import type { PlanNaming } from "../../interface/plan-naming.ts";
import type { Draft, InstanceRequest, Provisioning, UpdateRequest } from "../../interface/provisioning.ts";
import type { ReadSession } from "../../interface/reader.ts";
import type { Procedure } from "../../interface/steps.ts";
import { noTouch, updating } from "../../shared/drafting.ts";
import { secretParametersKey } from "../../shared/parameters/inline-secrets.ts";
import { changeParameters, settleParameters } from "../../shared/parameters/spec.ts";
import { definitionKind, kinds } from "../kinds.ts";
import { machineryOf } from "../tree.ts";
import { isLegacy, offeredKind } from "./entries.ts";
import { withServerDefaults } from "./schema.ts";

const ownField = /^(crossplane|claimRef|resourceRefs?|composition\w+|compositeDeletePolicy)$/;

function parametersOf(instance: KubeObject): JsonObject {
  const fields = Object.entries(objectAt(instance, "spec") ?? {});
  return Object.fromEntries(fields.filter(([name]) => !ownField.test(name)));
}

function needsCatalog(): never {
  throw new Failure("on Crossplane, only the catalog says which kind to create, and it gave none", {
    advice: [
      {
        say: "Name a class and a plan that it has. You need the right to list its definitions and Compositions.",
      },
    ],
  });
}

async function draft(
  request: InstanceRequest,
  existing: KubeObject | undefined,
  session: ReadSession,
): Promise<Draft> {
  const plan = request.chosenPlan ?? needsCatalog();
  const definition = plan.class.object;
  const kind = offeredKind(definition);
  const { fields, origins, annotations } = await settleParameters(
    request.parameters,
    request.namespace,
    session,
    { schema: plan.schemas.create },
  );
  const given = fields.parameters ?? {};
  const values = existing ? withServerDefaults(given, parametersOf(existing), plan.schemas.create) : given;
  const machinery = { compositionRef: { name: plan.name } };
  const spec = { ...values, ...(isLegacy(definition) ? machinery : { crossplane: machinery }) };
  const namespace = kind.namespaced ? request.namespace : undefined;
  const metadata = {
    name: request.name,
    namespace,
    ...(annotations[secretParametersKey] ? { annotations } : {}),
  };
  return { object: manifestOf(kind, metadata, spec), origins };
}

function update({ kind }: Subject, request: UpdateRequest, session: ReadSession): Procedure {
  if (!kind.isComposite)
    throw new Failure("a managed resource has no plan or parameters: edit its spec.forProvider");
  if (request.plan !== undefined)
    throw new Failure(
      "its plan cannot be changed: Crossplane would delete the resources that the new Composition lacks",
    );
  return updating(kind, async (object) => {
    const usual = { ...object, spec: { parameters: parametersOf(object) } };
    const changes = await changeParameters(usual, request, session);
    return changes.map((change) => ({
      ...change,
      path: change.path.replace(/^\/spec\/parameters/, "/spec"),
    }));
  });
}

/** Claims included. Every user may ask discovery. */
async function discoveredComposites({ cluster }: ReadSession): Promise<ServiceKind[]> {
  const { resources } = await cluster.discover(kinds.apis([...(await cluster.servedApis())]));
  const found = resources
    .flatMap((resource) => kinds.match(resource) ?? [])
    .filter((kind) => kind.isComposite);
  return [...groupBy(found, qualifiedPlural).values()].map(([preferred]) => preferred);
}

export const provisioning: Provisioning = {
  flags: [],
  inlineOnly: {
    refusal: () => "Crossplane takes no parameters from a Secret",
    advice: [{ say: "If the definition has a field that names a Secret, set that with -p." }],
  },
  hasParametersInSpec: (kind) => kind.isComposite === true,
  kindFor: needsCatalog,
  draft,
  update,
  touch: noTouch("Crossplane"),
};

export const naming: PlanNaming = {
  queryIn: ({ kind, object }) => ({
    class: qualifiedPlural(kind),
    plan: textAt(machineryOf(object), "compositionRef.name"),
  }),
  requestFor: (plan) => ({ class: plan.class.name, plan: plan.name }),
  planFields: ["crossplane", "compositionRef"],
  kindOf: (plan) => offeredKind(plan.class.object),
  async instanceKinds(session) {
    const definitions = await session.cachedReader().all(definitionKind, undefined);
    return definitions === "forbidden" ? discoveredComposites(session) : definitions.map(offeredKind);
  },
  parametersOf,
};
