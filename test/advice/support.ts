// States and effects that several scenarios share.

import { expect } from "vitest";
import { BtpStandIn } from "../../sandbox/operators/btp.ts";
import { CfStandIn } from "../../sandbox/operators/cf.ts";
import { CF, RABBITMQ_CLUSTER } from "../../sandbox/operators/crds.ts";
import { RabbitmqStandIn } from "../../sandbox/operators/rabbitmq.ts";
import { isFailed, isReady } from "../support/conditions.ts";
import type { World } from "../support/test-world.ts";
import type { Scene } from "./scene.ts";

/** A moment at which work that began now counts as stuck. */
export const LATER = { ahead: 11 * 60_000 };

/** A broker on which everything but deleting a service may happen unchecked. */
export async function givenBroker(world: World, options?: Parameters<World["registerBroker"]>[0]) {
  const broker = await world.registerBroker(options);
  broker.allow("provision", "update", "bind", "unbind");
  return broker;
}

/** A retained instance whose object is gone. Returns it as it was. */
export async function givenOrphan({ world, prepare }: Scene, name: string, options = {}) {
  const instance = await world.givenInstance(name, options);
  await prepare(`set deletion-policy instance/${name} retain`);
  await world.api.delete("instance", name);
  return instance;
}

/** The broker must be refusing provisions with a 400. */
export async function givenFailed(world: World, name: string, options = {}) {
  await world.givenInstance(name, { ...options, wait: false });
  return world.until("instance", name, (object) => isFailed(object) && !object.status.currentOperation);
}

export const annotate = (world: World, kind, name: string, annotations: object) =>
  world.api.patch(kind, name, { metadata: { annotations } });

export const gone = (world: World, kind, name: string) => () => world.untilGone(kind, name);

export const ready = (world: World, kind, name: string) => () => world.until(kind, name, isReady);

/** The effect of advice that mends something: `doctor` no longer reports it. */
export const noLonger =
  ({ run }: Scene, finding: string, line = "doctor") =>
  async () =>
    expect((await run(line)).text).not.toContain(finding);

async function started<StandIn>(world: World, standIn): Promise<StandIn> {
  world.onCleanUp(async () => {
    await standIn.stop();
    expect(standIn.crashes).toEqual([]);
  });
  return standIn.start();
}

export const startBtp = (world: World) => started<BtpStandIn>(world, new BtpStandIn(world.api));

/** With the space `dev`. */
export async function startCf(world: World) {
  await world.api.create("secret", { metadata: { name: "dev-auth" } });
  await world.api.create(CF.space, {
    metadata: { name: "dev" },
    spec: { guid: "space-guid", authSecretName: "dev-auth" },
  });
  return started<CfStandIn>(world, new CfStandIn(world.api));
}

/** With the RabbitmqCluster `rabbit`. */
export async function startRabbitmq(world: World) {
  await world.api.create(RABBITMQ_CLUSTER, { metadata: { name: "rabbit" }, spec: {} });
  return started<RabbitmqStandIn>(world, new RabbitmqStandIn(world.api));
}
