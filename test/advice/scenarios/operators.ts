import { expect } from "vitest";
import { BTP } from "../../../sandbox/operators/crds.ts";
import { givenBtp } from "../../e2e/operators/fixtures.ts";
import { stick } from "../../support/trouble.ts";
import type { Scenarios } from "../scene.ts";
import { givenBroker, gone, startBtp } from "../support.ts";

export const scenarios: Scenarios = {
  "two operators have an instance of one name": async ({ world, follow }) => {
    const [broker] = await Promise.all([givenBroker(world), startBtp(world)]);
    broker.allow("deprovision");
    await Promise.all([world.givenInstance("db"), givenBtp(world, "db")]);
    await stick(world, broker, "instance", "db");
    await follow("doctor", "Last resort", gone(world, "instance", "db"));
    expect(await world.api.get(BTP.instance, "db")).toBeDefined();
  },
};
