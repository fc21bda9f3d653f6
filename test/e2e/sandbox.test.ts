// The checks that other tests rely on can fail, and the dangers that they guard against are really there.
import { describe, expect } from "vitest";
import { eventually, hasReason, isReady, REAL_CONTROLLER, test } from "../support/world.ts";

const provisions = (broker) => broker.calls.filter(({ operation }) => operation === "provision").length;

describe("the harness", () => {
  test("fails on a broker call that was not expected, and the garbage collector is real", async ({
    world,
  }) => {
    const broker = await world.registerBroker({ auth: { username: "u", password: "p" } });
    const { spec } = await world.givenInstance("db");
    await world.givenBinding("app", "db");
    expect((await world.kubectl("get secret app -o jsonpath={.data.port}")).stdout).toBe(btoa("3306"));

    await world.api.delete("instance", "db");
    await world.until("instance", "db", hasReason("DeprovisionBlockedByExistingCredentials"));
    expect(broker.holds(spec.externalID)).toBe(true);
    await world.api.patch("binding", "app", { metadata: { finalizers: null } });
    await world.api.delete("binding", "app");
    await world.untilGone("instance", "db");
    await expect(broker.expectCalls()).rejects.toThrow("deprovision");
    expect(broker.holds(spec.externalID)).toBe(false);
    await world.untilGone("secret", "app");
  });

  test("has restricted users, a proxy that drops a write after it lands, and a wipe", async ({ world }) => {
    await world.registerBroker({ scope: "namespace" });
    await world.givenInstance("db", { scope: "namespace" });
    const { namespace } = world;
    const kubeconfig = await world.userWith([
      { resources: ["serviceinstances"], verbs: ["list"], namespace },
    ]);
    expect((await world.kubectl("get serviceinstances", { kubeconfig })).code).toBe(0);
    expect((await world.kubectl("get secrets", { kubeconfig })).stderr).toContain("Forbidden");

    const proxy = await world.proxy();
    proxy.intercept(({ isWrite }, forward) => (isWrite ? forward().then(() => "reset") : undefined));
    expect((await world.kubectl("create configmap landed", { kubeconfig: proxy.kubeconfig })).code).toBe(1);
    expect(await world.api.get("configMap", "landed")).toBeDefined();

    await world.webhook.stop();
    const label = { metadata: { labels: { a: "b" } } };
    await expect(world.api.patch("instance", "db", label)).rejects.toThrow("failed calling webhook");

    await world.sandbox.wipe();
    expect(await world.api.list("instance", { allNamespaces: true })).toEqual([]);
    expect(await world.api.get("namespace", namespace)).toBeUndefined();
    await world.registerBroker();
    expect(await world.api.list("clusterPlan")).toHaveLength(4);
  });
});

// In the real controller some of these are races.
describe.skipIf(REAL_CONTROLLER)("the stand-in", () => {
  async function expectCrash(world, cause) {
    await eventually("a crash", () => world.controller.crashes.length > 0);
    await world.controller.pause();
    expect(world.controller.crashes.splice(0)[0]).toContain(cause);
  }

  test("provisions twice after a write during the call, and a 500 then deletes the service", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    world.controller.pace.retry = 60_000;
    broker.answer({ provision: "hang" });
    const { spec } = await world.givenInstance("db", { wait: false });
    await eventually("the call", () => provisions(broker) === 1);
    await world.api.patch("instance", "db", { metadata: { annotations: { note: "x" } } });
    await world.controller.settled();
    broker.answer({ provision: () => (provisions(broker) === 1 ? "ok" : 500) });
    await broker.expectCalls("provision", "deprovision");
    expect([provisions(broker), broker.holds(spec.externalID)]).toEqual([2, false]);
  });

  test("crashes when a name is reused while a call is out", async ({ world }) => {
    const broker = await world.registerBroker();
    broker.allow("provision");
    broker.answer({ provision: "hang" });
    await world.givenInstance("db", { wait: false });
    await eventually("the call", () => provisions(broker) === 1);
    await world.api.patch("instance", "db", { metadata: { finalizers: null } });
    await world.api.delete("instance", "db");
    await world.givenInstance("db", { wait: false });
    broker.answer({});
    await expectCrash(world, "name was reused");
  });

  test("crashes when a terminating instance loses its class reference but not its finalizer", async ({
    world,
  }) => {
    await world.registerBroker();
    await world.givenInstance("db");
    await world.controller.pause();
    await world.api.delete("instance", "db");
    await world.api.patch("instance", "db", { spec: { clusterServiceClassRef: null } });
    world.controller.resume();
    await expectCrash(world, "clusterServiceClassRef was removed");
  });

  test("crashes on an instance marked as provisioned with no external properties", async ({ world }) => {
    await world.registerBroker();
    await world.givenInstance("db");
    await world.api.patchStatus("instance", "db", { externalProperties: null });
    await world.api.patch("instance", "db", { spec: { updateRequests: 1 } });
    await expectCrash(world, "no status.externalProperties");
  });

  test("has a webhook that crashes when a namespaced plan reference is cleared", async ({ world }) => {
    await world.registerBroker({ scope: "namespace" });
    await world.givenInstance("db", { scope: "namespace" });
    const cleared = world.api.patch("instance", "db", { spec: { servicePlanRef: null } });
    await expect(cleared).rejects.toThrow("failed calling webhook");
    await expectCrash(world, "servicePlanRef was cleared");
    expect(isReady(await world.api.get("instance", "db"))).toBe(true);
  });
});
