import { objectAt, textAt } from "../../base/values.ts";
import { type Address, coreKinds, type KubeObject, namespaceOf } from "../../k8s/objects.ts";
import type { OfferingRef } from "../operator.ts";
import { type Hidden, type Survey, visible } from "../survey.ts";
import { clusterScope, instanceKind, namespaceScope, type Scope } from "./kinds.ts";

type Found = KubeObject | undefined | Hidden;

export function scopeOfInstance(instance: KubeObject): Scope {
  const namespaced = ["Ref.name", "ExternalName", "ExternalID", "Name"].some(
    (suffix) => textAt(instance, `spec.${namespaceScope.classField}${suffix}`) !== undefined,
  );
  return namespaced ? namespaceScope : clusterScope;
}

/** Undefined until the controller has resolved the class. */
export function offeringRefOf(instance: KubeObject): OfferingRef | undefined {
  const scope = scopeOfInstance(instance);
  const namespace = scope.class.namespaced ? namespaceOf(instance) : undefined;
  const className =
    textAt(instance, `spec.${scope.classField}Ref.name`) ?? textAt(instance, `spec.${scope.classField}Name`);
  const planName =
    textAt(instance, `spec.${scope.planField}Ref.name`) ?? textAt(instance, `spec.${scope.planField}Name`);
  if (className === undefined) return undefined;
  return {
    class: { kind: scope.class, namespace, name: className },
    plan: planName === undefined ? undefined : { kind: scope.plan, namespace, name: planName },
    planId: sentPlanProperty(instance, "ExternalID"),
  };
}

/** The plan as the broker last heard of it. */
export function sentPlanProperty(
  instance: KubeObject,
  property: "ExternalID" | "ExternalName",
): string | undefined {
  const field = `${scopeOfInstance(instance).planField}${property}`;
  return (
    textAt(instance, `status.externalProperties.${field}`) ??
    textAt(instance, `status.inProgressProperties.${field}`)
  );
}

export function instanceNameOf(binding: KubeObject): string | undefined {
  return textAt(binding, "spec.instanceRef.name");
}

export function instanceAddressOf(binding: KubeObject): Address | undefined {
  const name = instanceNameOf(binding);
  return name === undefined ? undefined : { kind: instanceKind, namespace: namespaceOf(binding), name };
}

export function secretNameOf(binding: KubeObject): string | undefined {
  return textAt(binding, "spec.secretName") ?? textAt(binding, "metadata.name");
}

export async function classOf(instance: KubeObject, survey: Survey): Promise<Found> {
  const ref = offeringRefOf(instance);
  return ref && survey.find(ref.class);
}

export interface Lineage {
  scope: Scope;
  class: Found;
  plan: Found;
  /** Known as long as the class is, even when the broker is gone. */
  brokerName: string | undefined;
  broker: Found;
}

/** Follows references, never names: a name may have changed, and an ID may have been escaped. */
export async function lineageOf(instance: KubeObject, survey: Survey): Promise<Lineage> {
  const scope = scopeOfInstance(instance);
  const ref = offeringRefOf(instance);
  const [serviceClass, plan] = await Promise.all([
    classOf(instance, survey),
    ref?.plan && survey.find(ref.plan),
  ]);
  const brokerName = textAt(visible(serviceClass), `spec.${scope.brokerField}Name`);
  const broker =
    brokerName === undefined
      ? undefined
      : await survey.find({ kind: scope.broker, namespace: namespaceOf(instance), name: brokerName });
  return {
    scope,
    class: serviceClass,
    plan,
    brokerName,
    broker: serviceClass === "hidden" ? "hidden" : broker,
  };
}

/** A cluster broker names the Secret's namespace; a namespaced one uses its own. */
export function authSecretOf(broker: KubeObject): Address | undefined {
  const ref =
    objectAt(broker, "spec.authInfo.basic.secretRef") ?? objectAt(broker, "spec.authInfo.bearer.secretRef");
  const name = textAt(ref, "name");
  const namespace = namespaceOf(broker) ?? textAt(ref, "namespace");
  return name && namespace ? { kind: coreKinds.secret, namespace, name } : undefined;
}
