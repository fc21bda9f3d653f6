import type { Json } from "../../http.ts";

/** Where an object's counterpart is in the management API, and what the operator sends there. */
export function declarationOf({ kind, spec }: Json, user = ""): { path: string[]; body: Json } {
  const { vhost = "/", name, durable = false, autoDelete: auto_delete = false } = spec;
  switch (kind) {
    case "Queue": {
      const type = spec.type && { "x-queue-type": spec.type };
      const body = { durable, auto_delete, arguments: { ...spec.arguments, ...type } };
      return { path: ["queues", vhost, name], body };
    }
    case "Exchange":
      return {
        path: ["exchanges", vhost, name],
        body: { type: spec.type ?? "direct", durable, auto_delete },
      };
    case "Binding": {
      const path = ["bindings", vhost, "e", spec.source, spec.destinationType[0], spec.destination];
      return { path, body: { routing_key: spec.routingKey } };
    }
    case "Vhost":
      return { path: ["vhosts", name], body: { metadata: { tags: spec.tags }, tracing: spec.tracing } };
    case "User":
      return { path: ["users", user], body: { tags: spec.tags ?? [] } };
    case "Permission":
      return { path: ["permissions", vhost, user], body: spec.permissions };
    case "TopicPermission":
      return { path: ["topic-permissions", vhost, user], body: spec.permissions };
    case "Policy":
      return { path: ["policies", vhost, name], body: { definition: spec.definition } };
    case "OperatorPolicy":
      return { path: ["operator-policies", vhost, name], body: { definition: spec.definition } };
    case "Shovel":
      return { path: ["parameters", "shovel", vhost, name], body: {} };
    case "Federation":
      return { path: ["parameters", "federation-upstream", vhost, name], body: {} };
    default:
      return { path: ["global-parameters", "schema_definition_sync_upstream"], body: {} };
  }
}

/** The exchange, streams and bindings of a super stream, as objects. They are named after the object. */
export function partsOf({ metadata, spec }: Json): { kind: string; name: string; spec: Json }[] {
  const { name } = metadata;
  const keys: string[] =
    spec.routingKeys ?? Array.from({ length: spec.partitions ?? 3 }, (_, key) => `${key}`);
  return [
    { kind: "Exchange", name: `${name}-exchange`, spec: { name, durable: true } },
    ...keys.flatMap((routingKey, index) => {
      const stream = `${name}-${routingKey}`;
      const route = { source: name, destination: stream, destinationType: "queue", routingKey };
      return [
        { kind: "Queue", name: `${name}-partition-${index}`, spec: { name: stream, type: "stream" } },
        { kind: "Binding", name: `${name}-binding-${index}`, spec: route },
      ];
    }),
  ];
}
