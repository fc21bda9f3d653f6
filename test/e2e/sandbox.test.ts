import { expect } from "vitest";
import { hasReason, isReady, test } from "../support/world.ts";

test("a service lives and dies, and the garbage collector takes an abandoned binding's Secret", async ({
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
  await broker.expectCalls("deprovision");
  await world.untilGone("secret", "app");
  expect(broker.holds(spec.externalID)).toBe(false);
});

test("users, the proxy and the switches", async ({ world }) => {
  await world.registerBroker({ scope: "namespace" });
  await world.until("broker", "acme", isReady);
  await world.givenInstance("db", { scope: "namespace" });
  const kubeconfig = await world.userWith([
    { resources: ["serviceinstances"], verbs: ["list"], namespace: world.namespace },
  ]);
  expect((await world.kubectl("get serviceinstances", { kubeconfig })).code).toBe(0);
  expect((await world.kubectl("get secrets", { kubeconfig })).stderr).toContain("Forbidden");

  const proxy = await world.proxy();
  proxy.intercept(async ({ isWrite }, forward) => {
    if (isWrite) return forward().then(() => "reset");
  });
  expect((await world.kubectl("create configmap landed", { kubeconfig: proxy.kubeconfig })).code).toBe(1);
  expect(await world.api.get("configMap", "landed")).toBeDefined();

  await world.webhook.stop();
  await expect(world.api.patch("instance", "db", { metadata: { labels: { a: "b" } } })).rejects.toThrow(
    "webhook",
  );
});

test("each test starts with an empty cluster", async ({ world }) => {
  expect(await world.api.list("instance", { allNamespaces: true })).toEqual([]);
  await world.registerBroker();
  expect(await world.api.list("clusterPlan")).toHaveLength(4);
});
