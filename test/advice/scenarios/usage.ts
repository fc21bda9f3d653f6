import { expect } from "vitest";
import type { Scenarios } from "../scene.ts";
import { givenBroker, gone } from "../support.ts";

export const scenarios: Scenarios = {
  "a command line is wrong": async ({ world, follow }) => {
    const broker = await givenBroker(world);
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    await follow("get instances --nonsense", "For usage", /svcat get instances/);
    await follow("set class acme-mysql", "To see them all", "--alias");
    await follow("describe instance nothing-like-it", "See what there is", /^db /m);
    await follow("deprovision binding/app", "Use:", gone(world, "binding", "app"));
    expect(broker.services.byId.size).toBe(1);
  },
};
