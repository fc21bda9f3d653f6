import { test as base } from "vitest";
import { type Sandbox, startSandbox } from "../../sandbox/sandbox.ts";
import { World } from "./test-world.ts";

export { eventually } from "../../sandbox/waiting.ts";
export { conditionOf, hasReason, isFailed, isReady } from "./conditions.ts";
export type { World };

/** For `test.skipIf`, where a test needs the stand-in's delays or a Kubernetes newer than 1.21. */
export const REAL_CONTROLLER = Boolean(process.env.SVCAT_CONTROLLER);

// One sandbox serves all the files of a worker, and ends with it.
const worker = globalThis as { sandbox?: Promise<Sandbox> };

export const test = base.extend<{ world: World }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
  world: async ({}, use) => {
    worker.sandbox ??= startSandbox();
    const world = await World.open(await worker.sandbox);
    await use(world);
    await world.close();
  },
});

/** What the CLI takes the tests' user to be called. The real controller's Kubernetes is too old to say. */
export const OUR_NAME = REAL_CONTROLLER ? "kubeconfig user sandbox" : "admin";
