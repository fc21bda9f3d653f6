import { expect } from "vitest";
import { succeeds } from "../../support/provisioning.ts";
import { test } from "../../support/world.ts";

test("describe plan and sync broker take the namespace's, as Go svcat does, and say so", async ({
  world,
}) => {
  await Promise.all([world.registerBroker(), world.registerBroker({ scope: "namespace" })]);

  const plan = await succeeds(world, "describe plan acme-mysql/premium -o jsonpath={.kind}");
  expect([plan.stdout.trim(), plan.stderr]).toEqual([
    "ServicePlan",
    expect.stringContaining("--scope cluster"),
  ]);

  expect((await succeeds(world, "sync broker acme")).stderr).toContain("--scope cluster");
  const brokers = await Promise.all(["broker", "clusterBroker"].map((kind) => world.api.get(kind, "acme")));
  expect(brokers.map(({ spec }) => spec.relistRequests)).toEqual([1, 0]);
});
