// An operator's own drafts, with the plan chosen, its defaults merged and its schema applied.

import { Failure } from "../../../base/errors.ts";
import { type JsonObject, objectAt, withoutBlanks } from "../../../base/values.ts";
import { type Entry, type PlanEntry, priceNotice, whyUnread } from "../../../catalog/entries.ts";
import { type Difference, isEqual } from "../../../catalog/parameters/compare.ts";
import type { ParameterInput, PlanRules } from "../../../catalog/parameters/input.ts";
import { secretPaths } from "../../../catalog/parameters/secrets.ts";
import { exactNamesOf, type PlanQuery, unmetBy } from "../../../catalog/selection.ts";
import { declaredType, normalType } from "../../../catalog/service-types.ts";
import { requireIntactDefaults, warningsOfDefaults } from "../../../catalog/stored-defaults.ts";
import { annotationOf, type KubeObject, withAnnotations } from "../../../k8s/objects.ts";
import type { Binding, BindingRequest } from "../../interface/binding.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { PlanRequest } from "../../interface/plan-naming.ts";
import type { Draft, InstanceRequest, Provisioning } from "../../interface/provisioning.ts";
import type { ReadSession } from "../../interface/reader.ts";
import {
  markSecrets,
  parameterRoot,
  pathsToHide,
  secretParametersKey,
} from "../parameters/inline-secrets.ts";
import { choosePlanFor, needsNoCatalog, queryFor, requireService } from "./choose-plan.ts";
import { type Plans, readCurrent } from "./current-plan.ts";
import {
  defaultedKey,
  defaultsOf,
  earlierDefaults,
  markDefaulted,
  requireBindable,
  schemaRules,
  serviceTypeKey,
  typeFor,
} from "./defaults.ts";
import { announceSelection, warnOfOldSnapshots } from "./notices.ts";

export function withRules<T extends { parameters: ParameterInput }>(request: T, planRules: PlanRules): T {
  return { ...request, parameters: { ...request.parameters, planRules } };
}

export function withSpec(object: KubeObject, fields: JsonObject = {}): KubeObject {
  return { ...object, spec: { ...objectAt(object, "spec"), ...fields } };
}

/** Says on the object what its type is, and which of its parameters are defaults or secret. */
export function annotated(draft: Draft, rules: PlanRules, type: string | undefined): Draft {
  const { object, origins = [] } = draft;
  const annotations = withoutBlanks({
    [serviceTypeKey]: type,
    [defaultedKey]: markDefaulted(origins, rules.defaults ?? []),
    [secretParametersKey]:
      annotationOf(object, secretParametersKey) ??
      markSecrets(secretPaths(objectAt(object, "spec.parameters"), [rules.schema])),
  });
  return Object.keys(annotations).length > 0
    ? { ...draft, object: withAnnotations(object, annotations) }
    : draft;
}

export function naming(
  request: InstanceRequest,
  named: PlanRequest,
  chosenPlan?: PlanEntry,
): InstanceRequest {
  const flags = { ...named.flags, ...request.flags };
  return { ...request, class: named.class, plan: named.plan, flags, chosenPlan };
}

export async function draftNew(
  plans: Plans,
  own: Provisioning,
  request: InstanceRequest,
  session: ReadSession,
): Promise<Draft> {
  const { reporter } = session;
  const chosen = await choosePlanFor(plans, request, session).catch(async (error: unknown) => {
    // The operator's own refusal names its own flags.
    if (error instanceof Failure && needsNoCatalog(plans, request))
      await own.draft(request, undefined, session);
    throw error;
  });
  if (chosen.outcome === "unchecked") {
    if (chosen.why) reporter.warn(`nothing is checked and no default applies, since ${chosen.why.message}`);
    return own.draft(request, undefined, session);
  }

  const { catalog } = chosen;
  const plan = chosen.outcome === "plan" ? chosen.selection.plan : undefined;
  const source = chosen.outcome === "plan" ? chosen.selection.plan : chosen.sibling;
  warnOfOldSnapshots(catalog, session.cachedReader().now, reporter);
  if (chosen.outcome === "plan") {
    const { selection } = chosen;
    for (const warning of selection.warnings) reporter.warn(warning);
    const price = selection.reason === undefined && priceNotice(selection.plan);
    if (price) reporter.notice(price);
    announceSelection(selection, reporter);
  }
  const entry: Entry = plan ?? source.class;
  const named = { ...plans.requestFor(source, catalog), ...(plan === undefined && { plan: undefined }) };
  const rules = {
    defaults: defaultsOf(entry, "provisionParameters"),
    ...schemaRules(plan, plan?.schemas.create),
  };
  const draft = await own.draft(withRules(naming(request, named, plan), rules), undefined, session);
  const object = withSpec(draft.object, named.spec);
  return annotated({ ...draft, object }, rules, typeFor(request, entry));
}

/** The same request again is judged by what was chosen then, whatever the catalog would choose today. */
export async function draftAgain(
  plans: Plans,
  own: Provisioning,
  request: InstanceRequest,
  existing: Subject,
  session: ReadSession,
): Promise<Draft> {
  const wanted = queryFor(plans, request);
  requireService(wanted);
  const { query, catalog, plan } = await readCurrent(plans, existing, session);
  const defaults = earlierDefaults(existing.object, plans.parametersOf?.(existing.object));
  if (plan === undefined && needsNoCatalog(plans, request) && exactNamesOf(request))
    return own.draft(withRules(request, { defaults }), existing.object, session);
  const differences = unmetRequests(wanted, existing.object, query, plan);
  // Only the catalog could tell an alias from another name.
  const unread = whyUnread(catalog);
  if (unread && differences.length > 0) throw unread;
  const named = plan ? plans.requestFor(plan, catalog) : ownNames(query);
  const draft = await draftLike(existing.object, defaults, plan?.schemas.create, (rules) =>
    own.draft(unchecked(withRules(naming(request, named, plan), rules)), existing.object, session),
  );
  const spec = Object.entries(objectAt(draft.object, "spec") ?? {});
  const { create, update } = plan?.schemas ?? {};
  return {
    object: {
      ...draft.object,
      spec: Object.fromEntries(spec.filter(([field]) => !plans.planFields.includes(field))),
    },
    differences,
    maskedPaths: pathsToHide(
      request.parameters,
      [create, update],
      [existing.object, draft.object],
      parameterRoot(own, existing.kind),
    ),
  };
}

/** For an instance whose plan is not in the catalog. Its plan fields are not taken from the draft. */
export function ownNames({ class: className, plan, planId }: PlanQuery): PlanRequest {
  return { class: className ?? "unknown", plan: plan ?? planId };
}

export function unchecked<T extends { parameters: ParameterInput }>(request: T): T {
  return { ...request, parameters: { ...request.parameters, validate: false } };
}

/** An object that was made with the catalog out of reach has each `-p` as text, and is still what was asked for. */
async function draftLike(
  existing: KubeObject,
  defaults: PlanRules["defaults"],
  schema: JsonObject | undefined,
  draft: (rules: PlanRules) => Promise<Draft>,
): Promise<Draft> {
  const parametersOf = (object: KubeObject): JsonObject => objectAt(object, "spec.parameters") ?? {};
  const asText = await draft({ defaults });
  const isSame = isEqual(parametersOf(asText.object), parametersOf(existing));
  return isSame || schema === undefined ? asText : draft({ defaults, schema });
}

export function unmetRequests(
  wanted: PlanQuery,
  instance: KubeObject,
  query: PlanQuery,
  plan: PlanEntry | undefined,
): Difference[] {
  const type = annotationOf(instance, serviceTypeKey);
  const isType = wanted.type !== undefined && normalType(wanted.type) === type;
  const rest = { ...wanted, type: isType ? undefined : wanted.type };
  if (plan) return unmetBy(plan, rest);
  const names = { ...rest, ...exactNamesOf({ class: rest.class, plan: rest.plan }) };
  const has = { ...query, type, broker: query.broker ?? rest.broker };
  return (["class", "plan", "type", "broker"] as const)
    .filter((part) => names[part] !== undefined && names[part] !== has[part])
    .map((part) => ({ path: [part], present: has[part], wanted: names[part] }));
}

/** `instance` is undefined when it is missing, or may not be read. */
export async function draftBinding(
  plans: Plans,
  own: Binding,
  request: BindingRequest,
  { instance, existing }: { instance: Subject | undefined; existing: KubeObject | undefined },
  session: ReadSession,
): Promise<Draft> {
  const { catalog, plan } = instance ? await readCurrent(plans, instance, session) : {};
  const schema = plan?.schemas.bind;
  const type = request.instance && annotationOf(request.instance, serviceTypeKey);
  if (existing) {
    const defaults = earlierDefaults(existing);
    const draft = await draftLike(existing, defaults, schema, (rules) =>
      own.draft(unchecked(withRules(request, rules)), existing, session),
    );
    const maskedPaths = pathsToHide(request.parameters, [schema], [existing, draft.object]);
    return { maskedPaths, ...annotated(draft, { defaults, schema }, annotationOf(existing, serviceTypeKey)) };
  }

  if (catalog) requireIntactDefaults(catalog);
  const why = catalog && whyUnread(catalog);
  if (why) session.reporter.warn(`nothing is checked and no default applies, since ${why.message}`);
  if (plan && catalog) {
    requireBindable(request.instanceName, plan);
    for (const warning of warningsOfDefaults(catalog, false)) session.reporter.warn(warning);
  }
  const rules = { defaults: defaultsOf(plan, "bindParameters"), ...schemaRules(plan, schema) };
  const draft = await own.draft(withRules(request, rules), undefined, session);
  return annotated(draft, rules, type ?? (plan && declaredType(plan)));
}
