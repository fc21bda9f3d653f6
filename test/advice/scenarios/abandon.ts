import { expect } from "vitest";
import type { Scenarios } from "../scene.ts";
import { givenBroker, gone } from "../support.ts";

export const scenarios: Scenarios = {
  "a binding that cannot be abandoned holds back its terminating instance": async ({
    world,
    follow,
    run,
    kubeconfigFor,
  }) => {
    const broker = await givenBroker(world);
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    await world.api.delete("instance", "db");
    const proxy = await world.proxy();
    proxy.intercept(({ isWrite, path }) => (isWrite && path.endsWith("/app") ? { status: 403 } : undefined));
    const refused = await run("deprovision db --abandon --cascade -y", {
      kubeconfig: kubeconfigFor({ server: proxy.url }),
    });
    await follow(refused, "To save its service", gone(world, "instance", "db"));
    expect(broker.services.byId.size).toBe(1);
  },
};
