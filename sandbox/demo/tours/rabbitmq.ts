import { startCluster } from "../../cluster/cluster.ts";
import { OPERATOR_CRDS } from "../../operators/crds.ts";
import { binaryOf } from "../../operators/harness/definition.ts";
import { RunningOperator } from "../../operators/harness/running.ts";
import { RabbitmqBroker } from "../../operators/rabbitmq/broker.ts";
import { installCluster, RABBITMQ_OPERATOR } from "../../operators/rabbitmq/definition.ts";
import type { Management } from "../../operators/rabbitmq/management.ts";
import { MemoryBroker } from "../../operators/rabbitmq/memory.ts";
import { startRabbitmqServer } from "../../operators/rabbitmq/server.ts";
import { platformRemote } from "../remote.ts";
import { expectHeld, type Guide, type Tour } from "../tour.ts";

export const tour: Tour = {
  title: "the RabbitMQ topology operator",
  start: () =>
    startCluster([OPERATOR_CRDS.rabbitmq, OPERATOR_CRDS.rabbitmqCluster], async (cluster) => {
      const memory = new MemoryBroker();
      const management: Management = binaryOf("rabbitmq")
        ? await startRabbitmqServer(cluster.workspace)
        : async (call) => memory.answer(call);
      const broker = await new RabbitmqBroker(management).start();
      await installCluster(cluster.api, broker);
      const operator = await RunningOperator.install(cluster, RABBITMQ_OPERATOR, broker);
      return {
        cluster,
        remote: platformRemote({
          faults: broker.faults,
          operations: ["create", "delete"],
          ways: ["rejected"],
          services: () => broker.contents(),
        }),
        tell: (guide) => tellStory(guide, broker),
        async stop() {
          await operator.stop();
          await cluster.workspace.remove();
        },
      };
    }),
};

async function tellStory({ run, narrate }: Guide, broker: RabbitmqBroker): Promise<void> {
  const expectKinds = async (...kinds: string[]): Promise<void> =>
    expectHeld(
      "RabbitMQ",
      (await broker.contents()).map((label) => label.replace(/\/.*/, "")),
      kinds,
    );

  narrate("An admin says that a queue is a quorum queue, unless people ask for another.");
  await run("set default-plan queue/quorum");
  await run("marketplace");

  narrate(
    "A developer provisions one whose messages are to outlive its object, and gets a login for it alone.",
  );
  await run("provision orders --type queue --deletion-policy retain --wait");
  await run("bind orders --name app --wait");
  await run("describe binding app");
  await expectKinds("queue", "user", "permission", "exchange", "binding");

  narrate("The objects go, and the login with them. RabbitMQ still holds the queue, so a record is kept.");
  await run("deprovision orders --cascade --wait -y");
  await run("get orphans");
  await run("describe orphan orders");
  await expectKinds("queue");

  narrate("Nobody wants it back, so it is purged.");
  await run("purge orphan orders -y");
  await expectKinds();
}
