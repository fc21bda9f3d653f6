import { svcat } from "../../../base/advice.ts";
import { Failure } from "../../../base/errors.ts";
import { numberAt, textAt } from "../../../base/values.ts";
import {
  type Catalog,
  type ClassEntry,
  type PlanEntry,
  plansOf,
  priceNotice,
  titleOf,
} from "../../../catalog/entries.ts";
import { hasParameters } from "../../../catalog/parameters/input.ts";
import { planInClass, requireMovableTo } from "../../../catalog/selection.ts";
import { annotationOf, type KubeObject, nameOf, refOf } from "../../../k8s/objects.ts";
import { type PatchOperation, removeFields } from "../../../k8s/patch.ts";
import { adoptedKey } from "../../interface/adoption.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { UpdateRequest } from "../../interface/provisioning.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { done, type Procedure, patchStatus, patchUnchanged, type Step } from "../../interface/steps.ts";
import { schemaRules, updateSchema } from "../../shared/catalog/defaults.ts";
import { changeParameters } from "../../shared/parameters/spec.ts";
import { refusalWhileHeld } from "../adoption/hold.ts";
import { instanceKind, namespaceScope } from "../kinds.ts";
import { hasFinalizer, isLockedOut, isProvisioned, isRepeatingUpdate } from "../state.ts";
import { checkCarried } from "./manifest.ts";
import { type Current, currentIn, nameBy, namesIn, readCatalogAround } from "./naming.ts";

/**
 * The controller records an operation before it calls the broker, and the patch tests the version that was read,
 * so no write lands while a call is out. One that did could set off a second provision call.
 */
function changeStep(
  instance: KubeObject,
  does: string,
  patch: PatchOperation[],
  { reporter }: ReadSession,
): Step {
  if (patch.length === 0) return done;
  const label = `instance/${nameOf(instance)}`;
  const objection = refusalWhileHeld(instance);
  if (objection) return { action: "refuse", ...objection };
  const operation = textAt(instance, "status.currentOperation");
  if (operation !== undefined)
    return { action: "wait", for: `the ${operation.toLowerCase()} in progress to end` };
  if (annotationOf(instance, adoptedKey) === "true" && hasFinalizer(instance) && !isProvisioned(instance)) {
    reporter.warn(
      `${label} is provisioned again under an ID given by hand; if that call fails with a server error, the controller deletes the service`,
    );
  }
  return patchUnchanged(instanceKind, instance, does, patch);
}

/** The webhook locks the spec while an update is recorded. No failed update makes the controller delete anything. */
function callOffUpdate(instance: KubeObject): Step {
  const fields = ["currentOperation", "operationStartTime", "inProgressProperties"];
  const patch = removeFields(instance, ...fields.map((field) => `status.${field}`));
  return patchStatus(instanceKind, instance, "call off the failing update", patch);
}

export function touchInstance({ object }: Subject, session: ReadSession): Procedure {
  const requestsIn = (instance: KubeObject): number => numberAt(instance, "spec.updateRequests") ?? 0;
  const value = requestsIn(object) + 1;
  return (instance) => {
    if (instance === undefined || requestsIn(instance) >= value) return done;
    const raise: PatchOperation = { op: "add", path: "/spec/updateRequests", value };
    return changeStep(instance, "raise spec.updateRequests", [raise], session);
  };
}

export async function updateInstance(
  { object }: Subject,
  request: UpdateRequest,
  session: ReadSession,
): Promise<Procedure> {
  const catalog = await readCatalogAround(object, session);
  const current = currentIn(catalog, object);
  const target =
    request.plan === undefined ? undefined : targetPlan(request.plan, object, current, catalog, session);
  const plan = typeof target === "object" ? target : current.plan;
  const price = plan !== undefined && plan !== current.plan && priceNotice(plan);
  if (price) session.reporter.notice(price);
  if (plan === undefined && hasParameters(request.parameters)) {
    session.reporter.warn(
      `the plan of instance/${nameOf(object)} cannot be read, so each --param is sent as text`,
    );
  }
  const rules = { ...schemaRules(plan, updateSchema(plan)), typesFrom: plan?.schemas.create };
  let hasCalledOff = false;
  return async (instance) => {
    if (instance === undefined) return done;
    const planChange = target === undefined ? [] : changePlan(instance, target, hasCalledOff);
    const parameterChanges = await changeParameters(instance, request, session, rules);
    checkCarried(parameterChanges.map((operation) => Object.values(operation)));
    if ((planChange.length > 0 && isRepeatingUpdate(instance)) || isLockedOut(instance)) {
      const access = { verb: "patch", ...refOf(instanceKind, instance), subresource: "status" };
      hasCalledOff = await session.cluster.can(access);
      if (hasCalledOff) return callOffUpdate(instance);
      return {
        action: "wait",
        for: "the failing update to end; calling it off takes the right to patch its status",
      };
    }
    return changeStep(instance, "change the spec", [...planChange, ...parameterChanges], session);
  };
}

/** A bare name when the catalog may not be read, for the controller to resolve. */
function targetPlan(
  name: string,
  instance: KubeObject,
  current: Current,
  catalog: Catalog,
  session: ReadSession,
): PlanEntry | string {
  const { scope, way } = current.names;
  if (catalog.gaps.length > 0 && scope !== namespaceScope && way === "ExternalName") {
    session.reporter.warn("you may not read the catalog, so the plan is not checked");
    return name;
  }
  if (current.class === undefined || catalog.gaps.length > 0) {
    const cause =
      catalog.gaps.length > 0 ? "you may not read the catalog" : "its class is not in the catalog";
    throw new Failure(`the plan of instance/${nameOf(instance)} cannot be changed: ${cause}`, {
      advice: [{ say: "See what is on offer:", run: svcat("marketplace") }],
    });
  }
  return planToMoveTo(name, current.class, current, catalog);
}

export function planToMoveTo(name: string, owner: ClassEntry, current: Current, catalog: Catalog): PlanEntry {
  const plans = plansOf(catalog.plans, owner);
  const plan = planInClass(name, owner, catalog);
  if (plan === current.plan) return plan;
  requireMovableTo(plan);
  const { way } = current.names;
  if (plans.some((other) => other !== plan && nameBy(way, other) === nameBy(way, plan))) {
    throw new Failure(
      `the controller cannot tell ${titleOf(plan)} from another plan of its class by ${way}`,
      {
        advice: [{ say: "Ask an admin to remove the other one, or provision a new instance on this plan." }],
      },
    );
  }
  return plan;
}

/** With `setsReference`, we fill in the reference after the name, before a late status can lock the controller out. */
function changePlan(
  instance: KubeObject,
  target: PlanEntry | string,
  setsReference: boolean,
): PatchOperation[] {
  const { scope, way, plan: named } = namesIn(instance);
  const referenceField = `spec.${scope.planField}Ref`;
  const reference = textAt(instance, `${referenceField}.name`);
  const value = typeof target === "string" ? target : nameBy(way, target);
  if (typeof target !== "string") {
    if (reference === target.kubeName) return [];
    // The webhook refuses a new name for a namespaced plan, and crashes if the reference is cleared.
    const isByReference =
      reference === undefined ? setsReference && named === value : scope === namespaceScope;
    if (isByReference)
      return [{ op: "add", path: `/spec/${scope.planField}Ref`, value: { name: target.kubeName } }];
  }
  if (named === value && (typeof target === "string" || reference === undefined)) return [];
  return [
    { op: "add", path: `/spec/${scope.planField}${way}`, value },
    ...removeFields(instance, referenceField),
  ];
}
