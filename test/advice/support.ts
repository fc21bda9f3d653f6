// States and effects that several scenarios share.

import { expect } from "vitest";
import { isFailed, isReady } from "../support/conditions.ts";
import type { World } from "../support/test-world.ts";
import type { Scene } from "./scene.ts";

export { startBtp, startCf, startRabbitmq } from "../e2e/operators/fixtures.ts";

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
