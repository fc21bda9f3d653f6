// RabbitMQ has no object for credentials. A binding is a User with our label, and these annotations say the rest.

import { textAt } from "../../../base/values.ts";
import { annotationOf, type KubeObject, nameOf, namespaceOf, type ObjectRef } from "../../../k8s/objects.ts";
import type { ServiceKind, Subject } from "../../interface/kinds.ts";
import type { CachedReader, Forbidden } from "../../interface/reader.ts";
import { asSubjects } from "../../shared/finding.ts";
import { bindingKind, exchangeKind, permissionKind, queueKind, routeKind, vhostKind } from "../kinds.ts";

export const bindingKeys = {
  /** `queue/orders`. */
  instance: "kubectl-svcat/instance",
  /** That instance's external ID, which another object of its name need not have. */
  instanceId: "kubectl-svcat/instance-id",
  secretName: "kubectl-svcat/secret-name",
  /** `amqp://rabbit.shop.svc:5672`. */
  address: "kubectl-svcat/address",
  /** For a queue: the exchange in RabbitMQ that leads to it alone. */
  exchange: "kubectl-svcat/exchange",
} as const;

export function instanceLabelOf(binding: KubeObject): string | undefined {
  return annotationOf(binding, bindingKeys.instance);
}

export function instanceIdOf(binding: KubeObject): string | undefined {
  return annotationOf(binding, bindingKeys.instanceId);
}

export function instanceOf(binding: KubeObject): (ObjectRef & { kind: ServiceKind }) | undefined {
  const [noun, name] = instanceLabelOf(binding)?.split("/") ?? [];
  const kind = [queueKind, vhostKind].find((one) => one.noun === noun);
  return kind && name ? { kind, namespace: namespaceOf(binding), name } : undefined;
}

export async function dependents(
  { kind, namespace, name }: ObjectRef & { kind: ServiceKind },
  reader: CachedReader,
): Promise<Subject[] | Forbidden> {
  if (kind.role !== "instance") return [];
  const objects = await reader.where(bindingKind, namespace, instanceLabelOf, `${kind.noun}/${name}`);
  return asSubjects(bindingKind, objects);
}

/** Of the Secret that the User imports, and of its Permission. It is numbered, so that two logins can overlap. */
export function loginNameOf(binding: KubeObject): string {
  return textAt(binding, "spec.importCredentialsSecret.name") ?? `${nameOf(binding)}-login-1`;
}

/** The operator's objects that a whole binding owns. */
export function partRefsOf(binding: KubeObject): (ObjectRef & { kind: ServiceKind })[] {
  const namespace = namespaceOf(binding);
  const publishing =
    annotationOf(binding, bindingKeys.exchange) === undefined ? [] : [exchangeKind, routeKind];
  return [
    { kind: permissionKind, namespace, name: loginNameOf(binding) },
    ...publishing.map((kind) => ({ kind, namespace, name: `${nameOf(binding)}-publish` })),
  ];
}
