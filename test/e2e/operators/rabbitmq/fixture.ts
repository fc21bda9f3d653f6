import { RABBITMQ, RABBITMQ_CLUSTER } from "../../../../sandbox/operators/crds.ts";
import { binaryOf } from "../../../../sandbox/operators/harness/definition.ts";
import { RabbitmqBroker } from "../../../../sandbox/operators/rabbitmq/broker.ts";
import { installCluster, RABBITMQ_OPERATOR } from "../../../../sandbox/operators/rabbitmq/definition.ts";
import type { Management } from "../../../../sandbox/operators/rabbitmq/management.ts";
import { MemoryBroker } from "../../../../sandbox/operators/rabbitmq/memory.ts";
import { startRabbitmqServer } from "../../../../sandbox/operators/rabbitmq/server.ts";
import { SECRET_LABEL } from "../../../../sandbox/operators/rabbitmq/webhooks.ts";
import { eventually } from "../../../../sandbox/waiting.ts";
import { systemClock } from "../../../../src/base/clock.ts";
import type { World } from "../../../support/test-world.ts";
import { given, install, isRealWrite, isUp } from "../support.ts";

// A real server takes a while to start, so one serves all the tests of a worker.
let server: Promise<Management> | undefined;

async function managementFor(world: World): Promise<Management> {
  if (binaryOf("rabbitmq")) {
    server ??= startRabbitmqServer(world.sandbox.workspace);
    return server;
  }
  const memory = new MemoryBroker();
  return async (call) => memory.answer(call);
}

/** With the RabbitmqCluster `rabbit`. */
export async function startRabbitmq(world: World) {
  const broker = await new RabbitmqBroker(await managementFor(world)).start();
  world.onCleanUp(() => broker.stop());
  await givenRabbitmqCluster(world, broker);
  return install(world, RABBITMQ_OPERATOR, broker);
}

export const givenRabbitmqCluster = (world: World, broker: RabbitmqBroker, namespace = world.namespace) =>
  installCluster(world.api.in(namespace), broker);

/** A new namespace whose objects may use the cluster `rabbit`, and a reference to that for them. */
export async function givenTenant(world: World) {
  const annotations = { "rabbitmq.com/topology-allowed-namespaces": "*" };
  await world.api.patch(RABBITMQ_CLUSTER, "rabbit", { metadata: { annotations } });
  const namespace = await world.newNamespace();
  const rabbitmqClusterReference = { name: "rabbit", namespace: world.namespace };
  const add = (kind, name, spec: object = { name }, metadata = {}) =>
    givenTopology(world, kind, name, { rabbitmqClusterReference, ...spec }, { namespace, ...metadata });
  return { namespace, add };
}

export const givenOperatorSecret = (world: World, name, stringData, namespace = world.namespace) =>
  world.api.create("secret", {
    metadata: { name, namespace, labels: { [SECRET_LABEL]: "true" } },
    stringData,
  });

/** What a shovel, a federation and a schema replication read. All of it names the broker itself. */
export const URIS = { uri: "amqp://", srcUri: "amqp://", destUri: "amqp://", username: "u", password: "p" };

/** The real webhook looks for a Secret in its cache, and so may refuse one that was just made. */
export const givenTopology = (world, kind, name, spec: object = { name }, metadata?) =>
  eventually(`${name} to be admitted`, () =>
    given(world, kind, name, { rabbitmqClusterReference: { name: "rabbit" }, ...spec }, metadata).catch(
      (error) => {
        if (!error.message.includes("must have label")) throw error;
      },
    ),
  );

export async function loginOf(world: World, user: string, namespace = world.namespace) {
  const secret = await world.api.get("secret", `${user}-user-credentials`, { namespace });
  return secret && { username: atob(secret.data.username), password: atob(secret.data.password) };
}

export async function givenSuperStream(world: World, name: string, add = givenTopology.bind(null, world)) {
  const { metadata } = await add(RABBITMQ.superStream, name, { name, partitions: 1 });
  for (const [kind, part] of [
    [RABBITMQ.queue, "partition-0"],
    [RABBITMQ.exchange, "exchange"],
    [RABBITMQ.binding, "binding-0"],
  ] as const) {
    await world.until(kind, `${name}-${part}`, isUp, { namespace: metadata.namespace });
  }
}

/** Runs a line as if from afar: the operator has its finalizer back on a RabbitMQ User before each deletion lands. */
export async function losingEveryRace(world: World, line: string) {
  const proxy = await world.proxy();
  let lost = 0;
  proxy.intercept(async (request) => {
    const name = /\/users\/(.+)$/.exec(request.path)?.[1];
    if (request.method !== "DELETE" || !isRealWrite(request) || !name) return;
    await world.until(RABBITMQ.user, name, ({ metadata }) => metadata.finalizers);
    lost++;
  });
  const clock = { ...systemClock, now: () => Date.now() + 2000 * lost, random: () => 0 };
  return world.startInProcess(line, { ...proxy, clock }).result;
}
