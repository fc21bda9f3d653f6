import { svcat } from "../../../base/advice.ts";
import { type Catalog, type PlanEntry, priceNotice } from "../../../catalog/entries.ts";
import type { Difference } from "../../../catalog/parameters/compare.ts";
import {
  CatalogForbidden,
  exactNamesOf,
  type PlanQuery,
  type Selection,
} from "../../../catalog/selection.ts";
import { answersTo, declaredType, normalType } from "../../../catalog/service-types.ts";
import { annotationOf, type KubeObject } from "../../../k8s/objects.ts";
import { adoptedKey } from "../../interface/adoption.ts";
import type { Draft, InstanceRequest } from "../../interface/provisioning.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { requireService } from "../../shared/catalog/choose-plan.ts";
import {
  defaultedKey,
  defaultsOf,
  earlierDefaults,
  markDefaulted,
  schemaRules,
  serviceTypeKey,
  typeFor,
} from "../../shared/catalog/defaults.ts";
import { announceSelection } from "../../shared/catalog/notices.ts";
import { pathsToHide } from "../../shared/parameters/inline-secrets.ts";
import { settleParameters } from "../../shared/parameters/spec.ts";
import { selectPlan } from "../catalog/select.ts";
import { clusterScope, instanceKind, namespaceScope } from "../kinds.ts";
import { checkedManifest } from "./manifest.ts";
import {
  type Current,
  currentIn,
  fieldsFor,
  isCurrentClass,
  isCurrentPlan,
  type Names,
  namesOf,
  readCatalogAround,
} from "./naming.ts";

/** The plan of a new instance. It has no entry when the user may not read the catalog. */
export interface Chosen {
  names: Names;
  plan?: PlanEntry;
}

export function draftInstance(
  request: InstanceRequest,
  existing: KubeObject | undefined,
  session: ReadSession,
): Promise<Draft> {
  requireService(request);
  return existing ? draftAgain(request, existing, session) : draftNew(request, session);
}

async function draftNew(request: InstanceRequest, session: ReadSession): Promise<Draft> {
  const { names, plan } = await selectPlan(session, request.namespace, request).then(
    (selection) => {
      // A plan that was chosen for the user is announced with its price.
      const price = selection.reason === undefined && priceNotice(selection.plan);
      if (price) session.reporter.notice(price);
      return announceChoice(selection, session);
    },
    (error: unknown) => useNamesUnchecked(error, request, session),
  );
  const defaults = defaultsOf(plan, "provisionParameters");
  const rules = { defaults, ...schemaRules(plan, plan?.schemas.create) };
  const settled = await settleParameters(request.parameters, request.namespace, session, rules);
  const { fields, origins } = settled;
  const externalID = request.flags["external-id"];
  if (externalID !== undefined) {
    session.reporter.warn(
      "if the broker already has a service with this ID and fails the call, the controller deletes that service",
      [{ say: "To take over a service that exists, use adopt:", run: svcat("adopt", "--help") }],
    );
  }
  const annotations = {
    ...settled.annotations,
    [serviceTypeKey]: typeFor(request, plan),
    [defaultedKey]: markDefaulted(origins, defaults),
    [adoptedKey]: externalID && "true",
  };
  const spec = { ...fieldsFor(names), externalID, ...fields };
  return { object: checkedManifest(instanceKind, request, annotations, spec), origins };
}

export function announceChoice(selection: Selection, { reporter }: ReadSession): Chosen {
  const { plan, portable } = selection;
  announceSelection(selection, reporter);
  return { names: namesOf(plan, portable ? "ExternalName" : "Name"), plan };
}

/** With the catalog out of sight, exact names are passed on for the controller to resolve. */
export function useNamesUnchecked(error: unknown, planQuery: PlanQuery, { reporter }: ReadSession): Chosen {
  const names = exactNamesOf(planQuery);
  if (!(error instanceof CatalogForbidden && names)) throw error;
  reporter.warn(
    `${error.message}, so nothing is checked, no default applies, and each --param is sent as text`,
  );
  const scope = error.scope === "cluster" ? clusterScope : namespaceScope;
  return { names: { scope, way: planQuery.byKubeName ? "Name" : "ExternalName", ...names } };
}

/** The same request again is judged by what was chosen then, whatever the catalog would choose today. */
async function draftAgain(
  request: InstanceRequest,
  existing: KubeObject,
  session: ReadSession,
): Promise<Draft> {
  const catalog = await readCatalogAround(existing, session);
  const current = currentIn(catalog, existing);
  const { fields } = await settleParameters(
    { ...request.parameters, validate: false },
    request.namespace,
    session,
    {
      defaults: earlierDefaults(existing),
      schema: current.plan?.schemas.create,
    },
  );
  const externalID = request.flags["external-id"];
  const object = checkedManifest(instanceKind, request, {}, { ...(externalID && { externalID }), ...fields });
  const { create, update } = current.plan?.schemas ?? {};
  return {
    object,
    maskedPaths: pathsToHide(request.parameters, [create, update], [existing, object]),
    differences: unmetRequests(request, existing, current, catalog),
  };
}

export function unmetRequests(
  planQuery: PlanQuery,
  instance: KubeObject,
  current: Current,
  catalog: Catalog,
): Difference[] {
  const { names, plan } = current;
  const type = annotationOf(instance, serviceTypeKey) ?? (plan && declaredType(plan));
  const broker = current.class?.broker;
  const checks: [string, string | undefined, string | undefined, (wanted: string) => boolean][] = [
    ["class", current.class?.name ?? names.class, planQuery.class, (name) => isCurrentClass(name, current)],
    ["plan", plan?.name ?? names.plan, planQuery.plan, (name) => isCurrentPlan(name, current, catalog)],
    [
      "type",
      type,
      planQuery.type,
      (name) => normalType(name) === type || (plan !== undefined && answersTo(plan, name)),
    ],
    ["broker", broker, planQuery.broker, (name) => name === (broker ?? name)],
    ["scope", names.scope.name, planQuery.scope, (name) => name === names.scope.name || name === "all"],
  ];
  return checks.flatMap(([label, present, wanted, isMet]) =>
    wanted === undefined || isMet(wanted) ? [] : [{ path: [label], present, wanted }],
  );
}
