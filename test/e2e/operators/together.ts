import { describe, expect } from "vitest";
import { BTP, CF, RABBITMQ } from "../../../sandbox/operators/crds.ts";
import { given, givenBtp, givenCf, givenTopology, refuses, succeeds, test } from "./fixtures.ts";

describe("several operators", () => {
  test("lists cover them all, and a shared name needs --operator", async ({
    world,
    cf: _a,
    btp: _b,
    rabbitmq: _c,
  }) => {
    await world.registerBroker();
    await Promise.all([
      world.givenInstance("legacy"),
      givenCf(world, "db"),
      givenBtp(world, "db"),
      givenTopology(world, RABBITMQ.queue, "orders"),
    ]);
    await given(world, BTP.binding, "app", { serviceInstanceName: "db" });

    const listing = await succeeds(world, "get instances");
    expect(listing).toMatch(/^NAME .*OPERATOR/);
    for (const row of [/db .*cf/, /db .*btp/, /legacy .*service-catalog/, /orders .*rabbitmq/])
      expect(listing).toMatch(row);
    expect(await succeeds(world, "get instances --operator cf")).not.toMatch(/OPERATOR|orders/);
    expect(await succeeds(world, "get bindings")).toMatch(/app .*db/);

    expect(await refuses(world, "deprovision db")).toMatch(/--operator cf.*--operator btp/);
    await succeeds(world, "bind db --operator cf --name other --wait");
    expect(await world.api.get(CF.binding, "other")).toBeDefined();
    expect(await succeeds(world, "doctor")).not.toContain("db");
  });
});
