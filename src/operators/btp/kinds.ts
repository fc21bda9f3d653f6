import { textAt } from "../../base/values.ts";
import { annotationOf, type KubeObject, namespaceOf, type ObjectRef } from "../../k8s/objects.ts";
import { brokeredKinds } from "../shared/objects.ts";

export const finalizer = "services.cloud.sap.com/sap-btp-finalizer";

export const { instanceKind, bindingKind } = brokeredKinds({
  group: "services.cloud.sap.com",
  version: "v1",
  finalizers: [finalizer],
});

export const preventDeletion = "services.cloud.sap.com/preventDeletion";

/** The operator's webhook then rejects every DELETE of the instance. */
export function isDeletionPrevented(instance: KubeObject): boolean {
  return annotationOf(instance, preventDeletion)?.toLowerCase() === "true";
}

export function instanceOf(binding: KubeObject): ObjectRef | undefined {
  const name = textAt(binding, "spec.serviceInstanceName");
  const namespace = textAt(binding, "spec.serviceInstanceNamespace") ?? namespaceOf(binding);
  return name === undefined ? undefined : { kind: instanceKind, namespace, name };
}
