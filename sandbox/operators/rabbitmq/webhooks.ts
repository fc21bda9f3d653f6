import { isDeepStrictEqual } from "node:util";
import type { Json } from "../../http.ts";
import { Denied } from "../../webhook/review.ts";
import { type Admission, isDeleted } from "../stand-in.ts";

export const SECRET_LABEL = "rabbitmq.com/topology-operator";

export const isLabelled = (secret: Json): boolean => secret.metadata.labels?.[SECRET_LABEL] === "true";

/** Beside the reference to the broker, which no kind may change. */
const IMMUTABLE: Record<string, string[]> = {
  Queue: ["name", "vhost", "type", "durable", "autoDelete", "arguments"],
  Exchange: ["name", "vhost", "type", "durable", "autoDelete"],
  Binding: ["vhost", "source", "destination", "destinationType", "routingKey", "arguments"],
  Permission: ["vhost", "user", "userReference"],
  TopicPermission: ["vhost", "user", "userReference"],
  User: [],
  SchemaReplication: [],
};

type FindSecret = (namespace: string, name: string) => Promise<Json | undefined>;

export async function validate({ object, old }: Admission, findSecret: FindSecret): Promise<void> {
  const { kind, metadata, spec } = object;
  if (old) checkUpdate(object, old);
  else checkCreation(object);

  const needed: [string, string | undefined][] = [];
  // A user that is being deleted may do without its Secret. A shovel or a federation may not.
  if (kind !== "User" || !isDeleted(object))
    needed.push([
      metadata.namespace,
      (spec.uriSecret ?? spec.upstreamSecret ?? spec.importCredentialsSecret)?.name,
    ]);
  const { namespace = metadata.namespace, connectionSecret } = spec.rabbitmqClusterReference;
  if (!old && kind !== "SuperStream") needed.push([namespace, connectionSecret?.name]);
  for (const [namespace, name] of needed) {
    if (name === undefined) continue;
    const secret = await findSecret(namespace, name);
    if (!secret) throw new Denied(`secret "${name}" not found in namespace "${namespace}"`);
    if (!isLabelled(secret)) throw new Denied(`secret "${name}" must have label ${SECRET_LABEL}=true`);
  }
}

function checkCreation({ kind, spec }: Json): void {
  const { name, connectionSecret } = spec.rabbitmqClusterReference;
  if (Boolean(name) === Boolean(connectionSecret))
    throw new Denied("invalid RabbitmqClusterReference: give one of name and connectionSecret");
  if (spec.type === "quorum" && !spec.durable)
    throw new Denied("spec.durable: a quorum queue must be durable");
  if (kind.endsWith("Permission") && Boolean(spec.user) === Boolean(spec.userReference))
    throw new Denied("give one of spec.user and spec.userReference");
  if (kind === "SchemaReplication" && !spec.upstreamSecret && !spec.secretBackend?.vault)
    throw new Denied("give one of spec.upstreamSecret and spec.secretBackend.vault");
}

function checkUpdate({ kind, spec }: Json, old: Json): void {
  for (const field of ["rabbitmqClusterReference", ...(IMMUTABLE[kind] ?? ["name", "vhost"])]) {
    if (!isDeepStrictEqual(spec[field] || undefined, old.spec[field] || undefined))
      throw new Denied(`spec.${field} cannot be updated`);
  }
  // Go cannot compare a list or a map with ==, so no update of such a queue passes, not even the finalizer's.
  if (kind === "Queue" && Object.values(spec.arguments ?? {}).some((value) => value instanceof Object))
    throw new Denied("panic: runtime error: comparing uncomparable type [recovered]");
}
