import { expect } from "vitest";
import { BTP } from "../../../sandbox/operators/crds.ts";
import type { Scenarios } from "../scene.ts";
import { givenBroker, givenOrphan, gone, ready, startBtp } from "../support.ts";

const provision = "provision db --class acme-mysql --plan basic";

export const scenarios: Scenarios = {
  "two records hold one service": async (scene) => {
    const { world, prepare, follow } = scene;
    const broker = await givenBroker(world);
    const { externalID } = (await givenOrphan(scene, "orders")).spec;
    const addTwin = async (name) => {
      await world.givenInstance(name, { externalID });
      await prepare(`deprovision ${name} --abandon -y`);
    };
    await addTwin("first");
    await follow("purge orphan first -y", "close only this record", "orphan/first forgotten");
    await addTwin("second");
    await follow("adopt second", "no longer needs it", "orphan/orders forgotten");
    await addTwin("third");
    expect(broker.holds(externalID)).toBe(true);
    await follow("purge orphan third -y", "name them all", () => broker.expectCalls("deprovision"));
  },

  "an instance gets an orphan's name": async (scene) => {
    const { world, prepare, run, follow } = scene;
    await givenBroker(world);
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    await prepare("set deletion-policy instance/db retain");
    await world.api.delete("instance", "db");
    await follow(`${provision} --dry-run`, "take the orphan back instead", ready(world, "instance", "db"));
    await world.api.delete("instance", "db");
    const created = await run(`${provision} --wait`);
    await follow(created, "keep a record of its credentials", gone(world, "binding", "app"));
    await follow(created, "See the orphan", /Status: +retained/);
    await follow(created, "beside the new one", ready(world, "instance", "db-old"));
  },

  "an orphan's binding cannot be let go": async ({ world, prepare, run, follow, kubeconfigFor }) => {
    await givenBroker(world);
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    await prepare("set deletion-policy instance/db retain");
    await world.api.delete("instance", "db");
    await world.api.delete("binding", "app");
    const proxy = await world.proxy();
    let isDenying = true;
    proxy.intercept(({ method, path }) =>
      isDenying && method === "PATCH" && path.includes("servicebindings") ? { status: 403 } : undefined,
    );
    const refused = await run(provision, { kubeconfig: kubeconfigFor({ server: proxy.url }) });
    expect([refused.code, await world.api.list("instance")], refused.text).toEqual([1, []]);
    isDenying = false;
    await follow(refused, "have an administrator", gone(world, "binding", "app"));
  },

  "the operator would take an orphan over by its name": async ({ world, prepare, run, follow }) => {
    await startBtp(world);
    const line = "provision db --class postgres --plan small --operator btp --wait";
    await prepare(line);
    await prepare("deprovision db --abandon -y");
    const refused = await run(line);
    await follow(refused, "is gone from the platform", "orphan/db forgotten");
    expect(await world.api.list(BTP.instance)).toEqual([]);
  },
};
