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
  const expectContents = async (...held: string[]): Promise<void> =>
    expectHeld("RabbitMQ", await broker.contents(), held);

  narrate("A developer provisions a queue whose messages are to outlive its object.");
  await run("provision orders --class queue --plan quorum --deletion-policy retain --wait");

  narrate("The object goes. RabbitMQ still holds the queue, so a record is kept.");
  await run("deprovision orders --wait");
  await run("get orphans");
  await expectContents("queue/orders");
}
