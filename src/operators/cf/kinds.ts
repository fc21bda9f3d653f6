import { textAt } from "../../base/values.ts";
import { annotationOf, type KubeObject, nameOf, namespaceOf, type ObjectRef } from "../../k8s/objects.ts";
import type { ServiceKind, Subject } from "../interface/kinds.ts";
import { brokeredKinds } from "../shared/objects.ts";

export const finalizer = "cf.cs.sap.com/service-operator";
/** Ours, for the moment of an abandon: the operator deletes nothing while any other finalizer is present. */
export const hold = "kubectl-svcat/abandoning";
/** Ours too: the time of the operator's last pass when `retry` asked for another. */
export const retriedAfter = "kubectl-svcat/retried-after";
/** Ours, until an adoption is finished: the GUID that it is about. */
export const adoptingKey = "kubectl-svcat/adopting";
/** Ours, on a binding while its instance is adopted: it stands in for `rotate-on-instance-change`. */
export const rotationPaused = "kubectl-svcat/rotation-paused";
/** Ours, after a rotation: `GUID:NAME` of the new key, since `spec.name` cannot change. */
export const keyNameKey = "kubectl-svcat/key-name";

const api = { group: "cf.cs.sap.com", version: "v1alpha1", finalizers: [finalizer] };

export const { instanceKind, bindingKind } = brokeredKinds(api);

function environment(kind: string, namespaced: boolean): ServiceKind {
  const noun = kind.toLowerCase();
  return { ...api, kind, plural: `${noun}s`, namespaced, role: "environment", noun, aliases: [`${noun}s`] };
}

export const spaceKind = environment("Space", true);
export const clusterSpaceKind = environment("ClusterSpace", false);

const prefix = "service-operator.cf.cs.sap.com";

export const annotations = {
  adopt: `${prefix}/adopt-cf-resources`,
  recreate: `${prefix}/recreate-on-creation-failure`,
  maxRetries: `${prefix}/max-retries`,
  /** Despite its name, how often a running operation is polled. */
  reconcileInterval: `${prefix}/timeout-on-reconcile`,
  intervalAfterLimit: `${prefix}/polling-interval-fail`,
  rotateOnInstance: `${prefix}/rotate-on-instance-change`,
  rotateOnParameters: `${prefix}/rotate-on-parameter-change`,
} as const;

/** On a resource in Cloud Foundry: the UID of its object. The operator finds it by nothing else. */
export const ownerLabel = `${prefix}/owner`;
/** The operator keeps these two annotations on it too, and crashes if either is missing. */
export const generationKey = `${prefix}/generation`;
export const hashKey = `${prefix}/parameter-hash`;
/** On a generated Secret: the name of its binding. */
export const bindingLabel = `${prefix}/service-binding`;

const collections = new Map([
  [instanceKind.kind, "service_instances"],
  [bindingKind.kind, "service_credential_bindings"],
]);

/** The path in Cloud Foundry's API for what a Kubernetes kind stands for. */
export function collectionOf(kind: string): string {
  return `/v3/${collections.get(kind) ?? "spaces"}`;
}

/** How the operator writes "no limit" into `status.maxRetries`. */
export const unlimited = 2 ** 31 - 1;

export function spaceNameOf(instance: KubeObject): string | undefined {
  return textAt(instance, "spec.spaceName");
}

export function clusterSpaceNameOf(instance: KubeObject): string | undefined {
  return textAt(instance, "spec.clusterSpaceName");
}

export function instanceNameOf(binding: KubeObject): string | undefined {
  return textAt(binding, "spec.serviceInstanceName");
}

export function spaceOf(instance: KubeObject): (ObjectRef & { kind: ServiceKind }) | undefined {
  const name = spaceNameOf(instance);
  if (name !== undefined) return { kind: spaceKind, namespace: namespaceOf(instance), name };
  const clusterName = clusterSpaceNameOf(instance);
  return clusterName === undefined ? undefined : { kind: clusterSpaceKind, name: clusterName };
}

export function instanceOf(binding: KubeObject): (ObjectRef & { kind: ServiceKind }) | undefined {
  const name = instanceNameOf(binding);
  return name === undefined ? undefined : { kind: instanceKind, namespace: namespaceOf(binding), name };
}

export function parentOf({ kind, object }: Subject): (ObjectRef & { kind: ServiceKind }) | undefined {
  return kind === bindingKind ? instanceOf(object) : spaceOf(object);
}

export function secretNameOf(space: KubeObject): string | undefined {
  return textAt(space, "spec.authSecretName");
}

export function spaceGuidOf(space: KubeObject): string | undefined {
  return textAt(space, "spec.guid") ?? textAt(space, "status.spaceGuid");
}

export function cloudFoundryName(object: KubeObject): string {
  const start = `${textAt(object, "status.serviceBindingGuid")}:`;
  const noted = annotationOf(object, keyNameKey);
  return noted?.startsWith(start)
    ? noted.slice(start.length)
    : (textAt(object, "spec.name") ?? nameOf(object));
}

/** A space given by GUID is only borrowed. Any other was created by the operator, which also deletes it. */
export function isManagedSpace(space: KubeObject): boolean {
  return textAt(space, "spec.guid") === undefined;
}
