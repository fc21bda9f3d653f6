import { RABBITMQ_CLUSTER } from "../../../../sandbox/operators/crds.ts";
import { Platform } from "../../../../sandbox/operators/platform.ts";
import { RabbitmqStandIn } from "../../../../sandbox/operators/rabbitmq.ts";
import type { World } from "../../../support/test-world.ts";
import { given, install } from "../support.ts";

export async function startRabbitmq(world: World) {
  await world.api.create(RABBITMQ_CLUSTER, { metadata: { name: "rabbit" }, spec: {} });
  const platform = new Platform();
  const standIn = (api) => new RabbitmqStandIn(api, platform);
  return install(world, { name: "rabbitmq", webhooks: [], command: () => ({ args: [] }), standIn }, platform);
}

export const givenTopology = (world, kind, name, spec = { name }, metadata?) =>
  given(world, kind, name, { rabbitmqClusterReference: { name: "rabbit" }, ...spec }, metadata);
