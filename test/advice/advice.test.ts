// Every command that the CLI prints is run on the state that printed it. See "Testing advice" in docs/sandbox.md.
// @module-tag long

import { afterAll, describe, expect, test } from "vitest";
import { OPERATOR_CRDS } from "../../sandbox/operators/crds.ts";
import { type Sandbox, startSandbox } from "../../sandbox/sandbox.ts";
import { World } from "../support/test-world.ts";
import { type Scenarios, Scene } from "./scene.ts";
import { buildTracedCli } from "./sites.ts";

const modules = import.meta.glob<{ scenarios: Scenarios; runOrder?: number }>("./scenarios/*.ts", {
  eager: true,
});
const files = Object.fromEntries(
  Object.entries(modules)
    .sort(([, one], [, other]) => (one.runOrder ?? 0) - (other.runOrder ?? 0))
    .map(([file, { scenarios }]) => [file, scenarios]),
);
const cli = await buildTracedCli();
const followed = new Set<string>();
const unfinished = new Set(Object.values(files).flatMap((scenarios) => Object.values(scenarios)));

// With every operator installed, so that advice has to say which one it means.
let sandbox: Promise<Sandbox> | undefined;
afterAll(async () => (await sandbox)?.stop());

describe.each(Object.keys(files))("%s", (file) => {
  test.each(Object.keys(files[file]))("%s", async (name) => {
    sandbox ??= startSandbox(undefined, Object.values(OPERATOR_CRDS));
    const world = await World.open(await sandbox);
    try {
      await files[file][name](new Scene(world, cli, followed));
    } catch (error) {
      // Its unchecked calls to the broker would hide the cause.
      await world.close().catch(() => {});
      throw error;
    }
    await world.close();
    unfinished.delete(files[file][name]);
  });
});

test("every place that prints a command is reached by a scenario", ({ skip }) => {
  skip(unfinished.size > 0, "not every scenario has passed");
  const missed = [...cli.sites].filter(([site]) => !followed.has(site));
  expect(missed.map((each) => each.join("  ")).join("\n"), "follow these in test/advice/scenarios").toBe("");
});
