import { memoize } from "../../base/memoize.ts";
import { numberAt, objectAt, textAt } from "../../base/values.ts";
import { coreKinds, type KubeObject, namespaceOf, type ObjectRef } from "../../k8s/objects.ts";
import type { OfferingRef } from "../interface/describe.ts";
import { type CachedReader, type Forbidden, visible } from "../interface/reader.ts";
import { clusterScope, instanceKind, namespaceScope, type Scope, scopeOfKind } from "./kinds.ts";
import { externalIdOf, lastSuccess } from "./state.ts";

type Found = KubeObject | undefined | Forbidden;

/** The paths of the fields that name one class or plan, by how their names end. */
type Naming = Record<"Ref" | "Name" | "ExternalName" | "ExternalID", string>;

function namingAt(start: string): Naming {
  return {
    Ref: `${start}Ref.name`,
    Name: `${start}Name`,
    ExternalName: `${start}ExternalName`,
    ExternalID: `${start}ExternalID`,
  };
}

/** The paths in an instance. They are put together once, since a listing reads them in every object. */
export const pathsOf = memoize(({ classField, planField }: Scope) => ({
  class: namingAt(`spec.${classField}`),
  plan: namingAt(`spec.${planField}`),
  planInForce: namingAt(`status.externalProperties.${planField}`),
  planInProgress: namingAt(`status.inProgressProperties.${planField}`),
}));

const namespacedClassPaths = Object.values(pathsOf(namespaceScope).class);

export function scopeOfInstance(instance: KubeObject): Scope {
  const namespaced = namespacedClassPaths.some((path) => textAt(instance, path) !== undefined);
  return namespaced ? namespaceScope : clusterScope;
}

/** Undefined until the controller has resolved the class. */
export function offeringRefOf(
  instance: KubeObject,
  scope = scopeOfInstance(instance),
): OfferingRef | undefined {
  const { class: classPaths, plan, planInForce } = pathsOf(scope);
  const at = (path: string): string | undefined => textAt(instance, path);
  const className = at(classPaths.Ref) ?? at(classPaths.Name);
  if (className === undefined) return undefined;
  const namespace = scope.class.namespaced ? namespaceOf(instance) : undefined;
  const planName = at(plan.Ref) ?? at(plan.Name);
  const isSettled =
    (at(planInForce.ExternalID) ?? planName) === planName ||
    lastSuccess(instance) >= (numberAt(instance, "metadata.generation") ?? 0);
  return {
    class: { kind: scope.class, namespace, name: className },
    plan: planName === undefined ? undefined : { kind: scope.plan, namespace, name: planName },
    planId: sentPlanProperty(instance, "ExternalID", scope),
    unsettled: isSettled
      ? undefined
      : {
          inForce: at(planInForce.ExternalName),
          requested: at(plan.ExternalName) ?? at(plan.ExternalID) ?? at(plan.Name),
        },
  };
}

export interface PlanInForce {
  inForce: Found;
  /** The name of another plan that the spec asks for. */
  requested?: string;
}

/** A refused plan change stays in the spec. Only the status knows the plan in force, and only by its ID. */
export async function findPlanInForce(ref: OfferingRef, reader: CachedReader): Promise<PlanInForce> {
  const asked = ref.plan && (await reader.find(ref.plan));
  const { unsettled, planId = "" } = ref;
  if (unsettled === undefined || externalIdOf(visible(asked) ?? {}) === planId) return { inForce: asked };

  const scope = scopeOfKind(ref.class.kind);
  const sameId = await reader.where(scope.plan, ref.class.namespace, externalIdOf, planId);
  const ofClass = (visible(sameId) ?? []).filter(
    (plan) => textAt(plan, `spec.${scope.classField}Ref.name`) === ref.class.name,
  );
  const nameOfPlan = (plan: Found): string | undefined => textAt(visible(plan), "spec.externalName");
  // A user-defined copy has the ID of its original.
  const inForce = ofClass.find((plan) => nameOfPlan(plan) === unsettled.inForce) ?? ofClass[0];
  const requested = nameOfPlan(asked) ?? unsettled.requested;
  const isSame = visible(asked) === undefined && [unsettled.inForce, planId].includes(requested);
  return { inForce: sameId === "forbidden" ? sameId : inForce, requested: isSame ? undefined : requested };
}

/** The plan as the broker last heard of it. */
export function sentPlanProperty(
  instance: KubeObject,
  property: "ExternalID" | "ExternalName",
  scope = scopeOfInstance(instance),
): string | undefined {
  const { planInForce, planInProgress } = pathsOf(scope);
  return textAt(instance, planInForce[property]) ?? textAt(instance, planInProgress[property]);
}

export function instanceNameOf(binding: KubeObject): string | undefined {
  return textAt(binding, "spec.instanceRef.name");
}

export function instanceRefOf(binding: KubeObject): ObjectRef | undefined {
  const name = instanceNameOf(binding);
  return name === undefined ? undefined : { kind: instanceKind, namespace: namespaceOf(binding), name };
}

export function secretNameOf(binding: KubeObject): string | undefined {
  return textAt(binding, "spec.secretName") ?? textAt(binding, "metadata.name");
}

export async function classOf(instance: KubeObject, reader: CachedReader): Promise<Found> {
  const ref = offeringRefOf(instance);
  return ref && reader.find(ref.class);
}

export interface Lineage {
  scope: Scope;
  class: Found;
  /** The one in force. */
  plan: Found;
  requestedPlanName?: string;
  /** Known as long as the class is, even when the broker is gone. */
  brokerName: string | undefined;
  broker: Found;
}

/** Follows references, never names: a name may have changed, and an ID may have been escaped. */
export async function lineageOf(instance: KubeObject, reader: CachedReader): Promise<Lineage> {
  const scope = scopeOfInstance(instance);
  const ref = offeringRefOf(instance);
  const [serviceClass, plans] = await Promise.all([
    classOf(instance, reader),
    ref && findPlanInForce(ref, reader),
  ]);
  const brokerName = textAt(visible(serviceClass), `spec.${scope.brokerField}Name`);
  const broker =
    brokerName === undefined
      ? undefined
      : await reader.find({ kind: scope.broker, namespace: namespaceOf(instance), name: brokerName });
  return {
    scope,
    class: serviceClass,
    plan: plans?.inForce,
    requestedPlanName: plans?.requested,
    brokerName,
    broker: serviceClass === "forbidden" ? "forbidden" : broker,
  };
}

/** A cluster broker names the Secret's namespace; a namespaced one uses its own. */
export function authSecretOf(broker: KubeObject): ObjectRef | undefined {
  const ref =
    objectAt(broker, "spec.authInfo.basic.secretRef") ?? objectAt(broker, "spec.authInfo.bearer.secretRef");
  const name = textAt(ref, "name");
  const namespace = namespaceOf(broker) ?? textAt(ref, "namespace");
  return name && namespace ? { kind: coreKinds.secret, namespace, name } : undefined;
}
