import { urlSegment } from "../../base/url.ts";
import { objectAt, textAt, withoutBlanks } from "../../base/values.ts";
import { annotationOf, type KubeObject, namespaceOf } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Identity } from "../interface/ledger.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { bindingKeys } from "./binding/stored.ts";
import { brokerLabel, brokerOf } from "./broker.ts";
import { anyUserKind, bindingKind, queueKind } from "./kinds.ts";

/** What the broker knows it by. RabbitMQ has no IDs, and nothing there marks an owner. */
function namesOf(object: KubeObject): Record<string, string> {
  return withoutBlanks({
    vhost: textAt(object, "spec.vhost"),
    name: textAt(object, "spec.name"),
    user: textAt(object, "spec.user") ?? textAt(object, "status.username"),
    exchange: textAt(object, "spec.permissions.exchange") ?? textAt(object, "spec.source"),
    destination_type: textAt(object, "spec.destinationType"),
    destination: textAt(object, "spec.destination"),
    routing_key: textAt(object, "spec.routingKey"),
    arguments: textAt(object, "spec.destination") && argumentsOf(object),
  });
}

/** The bindings of a headers exchange differ in nothing else. The API server sorts the keys. */
function argumentsOf(route: KubeObject): string | undefined {
  const values = objectAt(route, "spec.arguments") ?? {};
  return Object.keys(values).length > 0 ? JSON.stringify(values) : undefined;
}

/** Equal for two objects that stand for the same thing, whatever their own names and namespaces. */
export function externalIdOf({ kind, object }: Subject): string | undefined {
  const names = namesOf(object);
  if (names.name === undefined && names.user === undefined && names.destination === undefined)
    return undefined;
  const { namespace = "", name } = brokerOf(object);
  return [namespace, name, kind.plural, ...Object.values(names)].map(urlSegment).join("/");
}

export async function identify({ kind, object }: Subject, reader: CachedReader): Promise<Identity> {
  const name = textAt(object, "spec.userReference.name");
  const user =
    name && visible(await reader.find({ kind: anyUserKind, namespace: namespaceOf(object), name }));
  return {
    broker: { name: brokerLabel(brokerOf(object)) },
    ids: { ...namesOf(object), ...withoutBlanks({ user: textAt(user, "status.username") }) },
    className: kind === bindingKind ? undefined : kind.noun,
    planName: kind === queueKind ? textAt(object, "spec.type") : undefined,
    costs: [],
  };
}

export async function details({ object }: Subject): Promise<[string, string][]> {
  const { vhost, name, user } = namesOf(object);
  return Object.entries(
    withoutBlanks({
      Broker: brokerLabel(brokerOf(object)),
      Vhost: vhost,
      "RabbitMQ name": name,
      User: user,
      Address: annotationOf(object, bindingKeys.address),
      "Publishes to": annotationOf(object, bindingKeys.exchange),
    }),
  );
}

const managementPaths = new Map([
  ["Queue", "queues/{vhost}/{name}"],
  ["Vhost", "vhosts/{name}"],
  ["Exchange", "exchanges/{vhost}/{name}"],
  ["Binding", "bindings/{vhost}/e/{exchange}/{to}/{destination}"],
  ["User", "users/{user}"],
  ["Permission", "permissions/{vhost}/{user}"],
  ["TopicPermission", "topic-permissions/{vhost}/{user}/{exchange}"],
  ["Policy", "policies/{vhost}/{name}"],
  ["OperatorPolicy", "operator-policies/{vhost}/{name}"],
  ["Shovel", "parameters/shovel/{vhost}/{name}"],
  ["Federation", "parameters/federation-upstream/{vhost}/{name}"],
  ["SchemaReplication", "global-parameters/schema_definition_sync_upstream"],
]);

/** Under `/api/`. For a route, that of all those between its source and its destination. */
export function managementPathOf(kind: string, ids: Identity["ids"]): string | undefined {
  const values: Identity["ids"] = { ...ids, to: ids.destination_type === "exchange" ? "e" : "q" };
  return managementPaths
    .get(kind)
    ?.replace(/\{(\w+)\}/g, (_, key: string) => urlSegment(values[key] ?? key.toUpperCase()));
}

export function cleanUp(kind: string, { broker, ids }: Identity): string[] {
  const path = managementPathOf(kind, ids);
  if (path === undefined) {
    return [
      "# Its streams, exchange and bindings are objects of their own while their namespace lasts, and the streams are retained.",
      "# To delete them all, adopt the super stream, and then deprovision it.",
    ];
  }
  const requests =
    kind === "Binding" ? [`GET /api/${path}`, `DELETE /api/${path}/PROPERTIES_KEY`] : [`DELETE /api/${path}`];
  return [`# On the management API of ${broker?.name ?? "the broker"}:`, ...requests];
}
