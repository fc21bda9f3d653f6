import { expect } from "vitest";
import { hasReason } from "../../support/conditions.ts";
import { killAfter, openRecords } from "../../support/retention.ts";
import type { Scenarios } from "../scene.ts";
import { givenBroker, givenOrphan, gone, ready } from "../support.ts";

export const scenarios: Scenarios = {
  "a deletion would wait for a binding, or leave one": async ({ world, follow }) => {
    const broker = await givenBroker(world);
    for (const name of ["db", "kept"]) await world.givenInstance(name);
    await world.givenBinding("app", "db");
    await world.givenBinding("one", "kept");
    await world.givenBinding("two", "kept");
    await follow("unbind --name db", "See the bindings' names", /^app /m);
    await follow("unbind one", "To remove that one binding", gone(world, "binding", "one"));
    await follow(
      "deprovision kept --abandon -y",
      "To abandon its bindings too",
      gone(world, "binding", "two"),
    );
    await follow("deprovision db --dry-run", "To unbind and delete it now", gone(world, "instance", "db"));
    await broker.expectCalls("deprovision");
  },

  "an instance was deleted by mistake": async ({ world, run, follow }) => {
    await givenBroker(world);
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    await world.api.delete("instance", "db");
    await world.until("instance", "db", hasReason("DeprovisionBlockedByExistingCredentials"));
    await follow("set deletion-policy instance/db delete", "See how far", "binding/app");
    const refusal = await run("set deletion-policy instance/db retain");
    await follow(refusal, "Let go of it", 'its Secret "app" is kept');
    await follow(refusal, "Then take it back", ready(world, "instance", "db"));
  },

  "a deletion would destroy what another holder keeps": async (scene) => {
    const { world, follow, prepare } = scene;
    const broker = await givenBroker(world);
    const { externalID } = (await givenOrphan(scene, "orders")).spec;
    await world.givenInstance("db", { externalID });
    await follow("deprovision db", "close it, and then run this again", () =>
      prepare("deprovision db --dry-run"),
    );
    await world.givenInstance("twin", { externalID });
    await follow("deprovision db", "and leave the service", gone(world, "instance", "db"));
    expect(broker.holds(externalID)).toBe(true);
  },

  "a record outlasts the deletion of its object": async ({ world, run, follow, kubeconfigFor }) => {
    const broker = await givenBroker(world);
    broker.allow("deprovision");
    for (const name of ["slow", "stripped"]) {
      await world.givenInstance(name);
      await killAfter(world, `deprovision ${name} --abandon -y`, ({ body }) => body?.data?.["record.json"]);
    }
    broker.answer({ deprovision: 500 });
    const stripped = run("deprovision stripped --wait");
    await world.until("instance", "stripped", hasReason("DeprovisionCallFailed"));
    await world.api.patch("instance", "stripped", { metadata: { finalizers: null } });
    await follow(await stripped, "Once you have checked", "forgotten");

    const proxy = await world.proxy();
    const kubeconfig = kubeconfigFor({ server: proxy.url });
    const slow = await run("deprovision slow --wait --timeout 100ms", { kubeconfig });
    // The broker recovers only once the advised command is watching.
    proxy.intercept(async ({ isWatch }, forward) => {
      if (isWatch) await forward().then(() => broker.answer({}));
      return undefined;
    });
    await follow(slow, "To wait for the broker", "is closed");
    expect(await openRecords(world)).toEqual([]);
  },
};
