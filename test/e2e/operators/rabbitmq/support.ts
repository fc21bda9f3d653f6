import { expect } from "vitest";
import { RABBITMQ, RABBITMQ_CLUSTER } from "../../../../sandbox/operators/crds.ts";
import type { RabbitmqBroker } from "../../../../sandbox/operators/rabbitmq/broker.ts";
import type { World } from "../../../support/test-world.ts";
import { succeeds, svcat } from "../support.ts";
import { givenOperatorSecret, givenTopology, URIS } from "./fixture.ts";

const permission = { vhost: "/", permissions: {}, user: "app" };
export const uriSecret = { name: "uris" };
export const SHOVEL = { name: "s", uriSecret, srcExchange: "amq.topic", destExchange: "amq.fanout" };
const limit = { pattern: ".", applyTo: "queues", definition: { "max-length": 9 } };

/** Of every kind but the super stream: its noun, and a spec that RabbitMQ accepts. */
export const SAMPLES = [
  ["queue", RABBITMQ.queue, { name: "q" }],
  ["vhost", RABBITMQ.vhost, { name: "v" }],
  ["shovel", RABBITMQ.shovel, SHOVEL],
  ["federation", RABBITMQ.federation, { name: "f", uriSecret, ackMode: "on-confirm" }],
  ["exchange", RABBITMQ.exchange, { name: "e" }],
  ["rabbitmq-binding", RABBITMQ.binding, { source: "e", destination: "q", destinationType: "queue" }],
  ["user", RABBITMQ.user, {}],
  ["permission", RABBITMQ.permission, permission],
  ["topicpermission", RABBITMQ.topicPermission, { ...permission, permissions: { exchange: "e" } }],
  ["policy", RABBITMQ.policy, { name: "p", ...limit }],
  ["operatorpolicy", RABBITMQ.operatorPolicy, { name: "o", ...limit }],
  ["schemareplication", RABBITMQ.schemaReplication, { upstreamSecret: uriSecret, endpoints: "localhost:1" }],
] as const;

export const TARGETS = SAMPLES.map(([noun]) => `${noun}/a-${noun}`);

/** Returns what the broker then holds: one of each, and the user `app`, who has no object. */
export async function givenSamples(
  world: World,
  broker: RabbitmqBroker,
  add = givenTopology.bind(null, world),
  namespace?,
) {
  await givenOperatorSecret(world, "uris", URIS, namespace);
  await broker.ask("PUT", ["users", "app"], { password: "secret", tags: [] });
  await Promise.all(SAMPLES.map(([noun, kind, spec]) => add(kind, `a-${noun}`, spec)));
  await broker.publish("q");
  return broker.contents();
}

export const sampleObjects = async (world: World, namespace = world.namespace) =>
  (await Promise.all(SAMPLES.map(([, kind]) => world.api.in(namespace).list(kind)))).flat();

/** Runs a command that must end with this code, and returns both streams on one line. */
export async function says(world: World, args, code = 0) {
  const { stdout, stderr, ...result } = await svcat(world, args);
  expect(result.code, `${args}\n${stdout}${stderr}`).toBe(code);
  return `${stderr}${stdout}`.replace(/\s+/g, " ");
}

export const orphans = async (world: World) =>
  (await succeeds(world, "get orphans -A -o name"))
    .split("\n")
    .filter(Boolean)
    .map((line) => line.split("/").at(-1))
    .sort();

export const scaleCluster = (world: World, replicas: number) =>
  world.api.patch(RABBITMQ_CLUSTER, "rabbit", { spec: { replicas } });
