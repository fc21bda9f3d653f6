import { offeredKinds } from "../../../catalog/offered.ts";
import { type PlanQuery, Undecided } from "../../../catalog/selection.ts";
import { annotationOf, isOfKind, type KubeObject, namespaceOf } from "../../../k8s/objects.ts";
import type { Binding } from "../../interface/binding.ts";
import type { CatalogSource } from "../../interface/catalog.ts";
import type { Describing } from "../../interface/describe.ts";
import type { ServiceKind, Subject } from "../../interface/kinds.ts";
import type { Recording } from "../../interface/ledger.ts";
import type { PlanNaming } from "../../interface/plan-naming.ts";
import type { InstanceRequest, Provisioning } from "../../interface/provisioning.ts";
import { type ReadSession, visible } from "../../interface/reader.ts";
import type { Resolving } from "../../interface/resolve.ts";
import { isUnsupported } from "../../interface/unsupported.ts";
import type { OperatorDefinition } from "../../operator.ts";
import { refusingSecrets } from "../parameters/inline-only.ts";
import { choosePlanFor, needsNoCatalog, queryFor } from "./choose-plan.ts";
import { instancesOn, offeringsFrom, type Plans, planOf } from "./current-plan.ts";
import { serviceTypeKey } from "./defaults.ts";
import { draftAgain, draftBinding, draftNew } from "./drafts.ts";
import { createResolver } from "./resolver.ts";
import { updateInstance } from "./update.ts";

export type DefinitionWithCatalog = OperatorDefinition &
  Pick<Describing, "facts"> & { catalog: CatalogSource; provisioning: Provisioning };

/** An operator whose own drafts take exact names, with all that its catalog adds to them. */
export function withPlans(
  definition: DefinitionWithCatalog,
  naming: PlanNaming,
): DefinitionWithCatalog & { resolving: Resolving } {
  const { title, kinds, catalog, facts, identify } = definition;
  const provisioning = refusingSecrets(definition.provisioning, naming);
  const fixedKinds = Array.isArray(kinds) ? kinds.filter(({ role }) => role === "instance") : [];
  const queryInForce = (instance: Subject, { planName } = facts(instance)): PlanQuery => {
    const query = naming.queryIn(instance);
    const isFormer = planName !== undefined && query.plan !== undefined && planName !== query.plan;
    return isFormer ? { ...query, plan: planName, planId: undefined } : query;
  };
  const plans: Plans = {
    instanceKinds: async () => fixedKinds,
    ...naming,
    operator: definition.id,
    source: catalog,
    queryInForce,
  };
  const binding = definition.binding && !isUnsupported(definition.binding) ? definition.binding : undefined;
  const own = { title, provisioning, binding: naming.resolvesBindings ? binding : undefined };
  return {
    ...definition,
    catalog: { instancesOf: (...query) => instancesOn(plans, ...query), ...catalog },
    provisioning: plannedProvisioning(plans, provisioning, facts),
    ...(binding && { binding: plannedBinding(plans, binding) }),
    resolving: { kinds: [], createResolver: (...given) => createResolver(plans, own, ...given) },
    ...(identify && { identify: withCosts(plans, identify) }),
    offerings: offeringsFrom(plans),
    facts(subject) {
      const { kind, object } = subject;
      const common = { serviceType: annotationOf(object, serviceTypeKey), ...facts(subject) };
      if (kind.role !== "instance") return common;
      const [query, namespace] = [queryInForce(subject, common), namespaceOf(object)];
      const offering = {
        class: { kind: offeredKinds.class, namespace, name: query.class ?? "" },
        plan: { kind: offeredKinds.plan, namespace, name: query.planId ?? query.plan ?? "" },
        query,
      };
      return { ...common, offering, brokerName: query.broker };
    },
  };
}

function withCosts(plans: Plans, identify: Recording["identify"]): Recording["identify"] {
  return async (resource, reader) => {
    const isInstance = resource.kind.role === "instance";
    const [identity, plan] = await Promise.all([
      identify(resource, reader),
      isInstance && planOf(plans, resource, reader),
    ]);
    if (!plan) return identity;
    const { name: planName, costs, free } = plan;
    return { ...identity, className: identity.className ?? plan.class.name, planName, costs, free };
  };
}

async function asInstance(
  plans: Plans,
  object: KubeObject,
  session: ReadSession,
): Promise<Subject | undefined> {
  const kind = (await plans.instanceKinds(session)).find((each) => isOfKind(object, each));
  return kind && { kind, object };
}

function plannedProvisioning(plans: Plans, own: Provisioning, facts: Describing["facts"]): Provisioning {
  return {
    ...own,
    queryOf: (request) => queryFor(plans, request),
    chooseKind: (request, session) => chooseKind(plans, own, request, session),
    async draft(request, existing, session) {
      const live = existing && (await asInstance(plans, existing, session));
      return live ? draftAgain(plans, own, request, live, session) : draftNew(plans, own, request, session);
    },
    update: (resource, request, session) =>
      resource.kind.role === "instance"
        ? updateInstance(plans, own, resource, request, session)
        : own.update(resource, request, session),
    async schemasOf(resource, reader) {
      const ref = facts(resource).instance;
      if (ref === undefined) {
        const plan = resource.kind.role === "instance" ? await planOf(plans, resource, reader) : undefined;
        return [plan?.schemas.create, plan?.schemas.update];
      }
      const object = visible(await reader.find(ref));
      const plan = object && (await planOf(plans, { kind: ref.kind as ServiceKind, object }, reader));
      return [plan?.schemas.bind];
    },
  };
}

/** Before the existing instance is looked for, so a tie of plans must not stop a request that is made again. */
async function chooseKind(
  plans: Plans,
  own: Provisioning,
  request: InstanceRequest,
  session: ReadSession,
): Promise<ServiceKind> {
  const { kindOf } = plans;
  if (kindOf === undefined) return own.kindFor(request);
  try {
    const chosen = await choosePlanFor(plans, request, session);
    if (chosen.outcome === "unchecked") return own.kindFor(request);
    return kindOf(chosen.outcome === "plan" ? chosen.selection.plan : chosen.sibling);
  } catch (error) {
    const tied = error instanceof Undecided && error.choice.outcome === "tied" ? error.choice.plans : [];
    const [only, ...others] = new Map(
      tied.map(kindOf).map((kind) => [`${kind.plural}.${kind.group}`, kind]),
    ).values();
    if (only && others.length === 0) return only;
    if (needsNoCatalog(plans, request)) return own.kindFor(request);
    throw error;
  }
}

function plannedBinding(plans: Plans, own: Binding): Binding {
  return {
    ...own,
    async draft(request, existing, session) {
      const instance = request.instance && (await asInstance(plans, request.instance, session));
      return draftBinding(plans, own, request, { instance, existing }, session);
    },
  };
}
