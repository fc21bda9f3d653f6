import { textAt } from "../../base/values.ts";
import { annotationOf, type KubeObject, nameOf, namespaceOf, type ObjectRef } from "../../k8s/objects.ts";
import type { ServiceKind, Subject } from "../interface/kinds.ts";
import { brokeredKinds } from "../shared/objects.ts";
import { keyNameKey } from "./keys.ts";

export const finalizer = "cf.cs.sap.com/service-operator";

const api = { group: "cf.cs.sap.com", version: "v1alpha1", finalizers: [finalizer] };

export const { instanceKind, bindingKind } = brokeredKinds(api);

function environment(kind: string, namespaced: boolean): ServiceKind {
  const noun = kind.toLowerCase();
  return { ...api, kind, plural: `${noun}s`, namespaced, role: "environment", noun, aliases: [`${noun}s`] };
}

export const spaceKind = environment("Space", true);
export const clusterSpaceKind = environment("ClusterSpace", false);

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
