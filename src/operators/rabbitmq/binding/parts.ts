// What a binding's User owns: its rights, its way to publish, and the application's Secret.

import { hostOf, urlSegment } from "../../../base/url.ts";
import { type JsonObject, objectAt, textAt, withoutBlanks } from "../../../base/values.ts";
import { annotationOf, type KubeObject, nameOf } from "../../../k8s/objects.ts";
import type { ServiceKind, Subject } from "../../interface/kinds.ts";
import { secretValue } from "../../shared/secret-value.ts";
import { exchangeKind, permissionKind, vhostKind } from "../kinds.ts";
import { bindingKeys } from "./stored.ts";

function placeOf({ kind, object }: Subject): { vhost: string; queue?: string } {
  const name = textAt(object, "spec.name") ?? "";
  return kind === vhostKind ? { vhost: name } : { vhost: textAt(object, "spec.vhost") ?? "/", queue: name };
}

function exactly(name: string): string {
  return `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
}

/**
 * The right to publish is a right to an exchange, and the default one reaches every queue. So a queue's binding has
 * an exchange of its own. A pattern cannot tell a queue from an exchange of that name, so it may configure nothing.
 */
export function specOfPart(kind: ServiceKind, binding: KubeObject, instance: Subject): JsonObject {
  const { vhost, queue } = placeOf(instance);
  const exchange = annotationOf(binding, bindingKeys.exchange) ?? "";
  const shared = { vhost, rabbitmqClusterReference: objectAt(binding, "spec.rabbitmqClusterReference") };
  if (kind === exchangeKind) return { ...shared, name: exchange, type: "fanout", durable: true };
  if (kind !== permissionKind)
    return { ...shared, source: exchange, destination: queue, destinationType: "queue" };
  const permissions =
    queue === undefined
      ? { configure: ".*", write: ".*", read: ".*" }
      : { configure: "^$", write: exactly(exchange), read: exactly(queue) };
  return { ...shared, userReference: { name: nameOf(binding) }, permissions };
}

export function credentialsOf(
  binding: KubeObject,
  instance: Subject,
  login: KubeObject,
): Record<string, string> {
  const { vhost, queue } = placeOf(instance);
  const url = URL.parse(annotationOf(binding, bindingKeys.address) ?? "");
  const [username, password] = [secretValue(login, "username"), secretValue(login, "password")];
  return withoutBlanks({
    host: url ? hostOf(url) : undefined,
    port: url?.port,
    username,
    password,
    uri: url
      ? `${url.protocol}//${urlSegment(username)}:${urlSegment(password)}@${url.host}/${urlSegment(vhost)}`
      : undefined,
    vhost,
    queue,
    exchange: annotationOf(binding, bindingKeys.exchange),
  });
}
