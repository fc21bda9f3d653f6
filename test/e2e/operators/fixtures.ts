import { test as base, expect } from "vitest";
import { OPERATOR_CRDS } from "../../../sandbox/operators/crds.ts";
import { startSandbox } from "../../../sandbox/sandbox.ts";
import { World } from "../../support/test-world.ts";
import { startBtp } from "./btp/fixture.ts";
import { startCf } from "./cf/fixture.ts";
import { startRabbitmq } from "./rabbitmq/fixture.ts";
import { deletions } from "./support.ts";

export * from "./btp/fixture.ts";
export * from "./cf/fixture.ts";
export * from "./rabbitmq/fixture.ts";
export * from "./support.ts";

// A sandbox of their own, so that every other test sees a cluster with Service Catalog alone. It ends with the worker.
let sandbox: ReturnType<typeof startSandbox> | undefined;

/**
 * A deletion that the test did not take with `deletions` fails it. The world does the checking, once the operator
 * has stopped: after a fixture that throws, vitest would leave the other operators running into the next test.
 */
async function running(world: World, start, use) {
  let operator: Parameters<typeof deletions>[0] | undefined;
  world.onCleanUp(() => operator && expect(deletions(operator)).toEqual([]));
  operator = await start(world);
  await use(operator);
}

export const test = base.extend<{
  world: World;
  cf: Awaited<ReturnType<typeof startCf>>;
  btp: Awaited<ReturnType<typeof startBtp>>;
  rabbitmq: Awaited<ReturnType<typeof startRabbitmq>>;
}>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  world: async ({}, use) => {
    sandbox ??= startSandbox(undefined, Object.values(OPERATOR_CRDS));
    const world = await World.open(await sandbox);
    await use(world);
    await world.close();
  },
  cf: ({ world }, use) => running(world, startCf, use),
  btp: ({ world }, use) => running(world, startBtp, use),
  rabbitmq: ({ world }, use) => running(world, startRabbitmq, use),
});
