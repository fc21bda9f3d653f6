import { expect } from "vitest";
import { backends, credentialsIn } from "../support/rotation.ts";
import { givenWorkload, using } from "../support/workloads.ts";
import { test } from "../support/world.ts";
import { movesWithoutDeleting, orphans } from "./day-two.ts";
import { fails, isRealWrite, refuses, succeeds, svcat } from "./operators/support.ts";

const givenBound = backends["service-catalog"];

test("the service and its credentials stay, and can be deleted from the new namespace", async ({ world }) => {
  const backend = await givenBound(world);
  const { broker } = backend;
  const before = broker.calls.length;
  const namespace = await movesWithoutDeleting(world, backend);
  const calls = broker.calls.slice(before).map(({ operation, body }) => [operation, body.context.namespace]);
  expect(calls).toEqual(calls.map(() => ["update", namespace]));

  broker.allow("deprovision");
  await succeeds(world, `deprovision db --cascade --wait -n ${namespace}`);
  expect([backend.deletions().length, broker.services.byId.size]).toEqual([2, 0]);
});

test("a binding that is rotated while a move is interrupted goes along with its new credentials", {
  tags: ["long"],
}, async ({ world }) => {
  const backend = await givenBound(world);
  const namespace = await world.newNamespace();
  const line = `move db --to-namespace ${namespace} -y`;
  const proxy = await world.proxy();
  const running = world.start(line, { kubeconfig: proxy.kubeconfig });
  proxy.intercept((request) => {
    if (!isRealWrite(request) || !request.path.endsWith("serviceinstances/db")) return undefined;
    running.kill("SIGKILL");
    return "hang";
  });
  await running.result;
  const stale = await credentialsIn(world, namespace);

  await succeeds(world, "rotate app -y");
  await succeeds(world, line);
  expect([backend.logsIn(stale), backend.logsIn(await credentialsIn(world, namespace))]).toEqual([
    false,
    true,
  ]);
  expect([await world.api.list("binding"), await orphans(world)]).toEqual([[], []]);
});

test("it is checked first, and carries on after a failure", { tags: ["long"] }, async ({ world }) => {
  const backend = await givenBound(world);
  const namespace = await world.newNamespace();
  const there = world.api.in(namespace);
  const line = `move instance/db --to-namespace ${namespace} -y`;
  await world.api.create("secret", { metadata: { name: "extra" }, stringData: { all: "{}" } });
  await world.givenBinding("web", "db", {
    spec: { parametersFrom: [{ secretKeyRef: { name: "extra", key: "all" } }] },
  });
  await succeeds(world, "set deletion-policy instance/db retain");
  await givenWorkload(world, "Deployment", "shop", using.envFrom("app"));

  await refuses(world, `move db --to-namespace ${world.namespace} -y`, 2);
  expect(await refuses(world, "move db --to-namespace nowhere -y")).toContain("nowhere does not exist");
  expect(await refuses(world, `move binding/app --to-namespace ${namespace} -y`)).toContain(
    "only an instance",
  );
  await there.create("secret", { metadata: { name: "web" } });
  expect(await refuses(world, line)).toContain('has another Secret named "web"');
  await there.delete("secret", "web");
  await there.create("binding", { metadata: { name: "app" }, spec: { instanceRef: { name: "other" } } });
  expect(await refuses(world, line)).toContain("already has binding/app");
  await succeeds(world, `unbind --name app --wait -n ${namespace}`);

  backend.broker.answer({ update: 400 });
  expect(await fails(world, line)).toContain("the move of instance/db is not finished");
  expect(await orphans(world)).toHaveLength(3);
  expect(await refuses(world, "move db --to-namespace default -y")).toContain(
    `half way to namespace ${namespace}`,
  );
  expect(await refuses(world, "purge orphan db -y")).toContain("half way");
  backend.broker.answer({});
  const { code, stderr } = await svcat(world, line);
  expect([code, stderr]).toEqual([0, expect.stringContaining("used by deployment/shop")]);

  const names = async (api) => (await api.list("secret")).map(({ metadata }) => metadata.name);
  expect([await names(world.api), await names(there)]).toEqual([
    ["app", "extra"],
    ["app", "extra", "web"],
  ]);
  expect(backend.logsIn(await credentialsIn(world, namespace, "web"))).toBe(true);
  expect((await there.get("instance", "db")).metadata.finalizers).toBeUndefined();
  expect([await orphans(world), backend.deletions()]).toEqual([[], []]);

  const rotated = await svcat(world, `rotate app --restart -y -n ${namespace}`);
  expect(rotated).toMatchObject({ code: 0, stdout: "binding/app rotated\n" });
  expect(rotated.stderr).toContain(`${world.namespace} had them too, and there deployment/shop may still`);
  expect(await succeeds(world, "purge orphan --all -A -y")).toBe("");
  expect(backend.logsIn(await credentialsIn(world))).toBe(true);
});
