import { expect } from "vitest";
import { MYSQL_PREMIUM_ID } from "../../../sandbox/broker/catalog.ts";
import { givenOrphan, killAfter, openRecords, recorded, records, succeed } from "../../support/retention.ts";
import { isReady, test } from "../../support/world.ts";

test("purge asks for the name, then has the broker delete the service under its old plan", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  const { spec } = await givenOrphan(world, "db", { plan: "premium" });
  const namesake = await world.givenInstance("db");
  broker.setCatalog((catalog) => catalog.services[0].plans.pop());
  await world.relist();

  const [unasked, dry] = await Promise.all([
    recorded(world, "purge orphan db"),
    recorded(world, "purge orphan db --dry-run"),
  ]);
  expect(unasked).toMatchObject({ code: 3, stdout: "", writes: [] });
  expect(dry).toMatchObject({ code: 0, stdout: "orphan/db purged (dry run)\n", writes: [] });

  for (const [answer, code] of [
    ["y", 3],
    ["db", 0],
  ]) {
    expect(broker.holds(spec.externalID)).toBe(true);
    const terminal = world.terminal("purge orphan db");
    await terminal.waitFor("CANNOT BE UNDONE");
    await terminal.waitFor(/type/i);
    terminal.type(`${answer}\r`);
    expect((await terminal.result).code, terminal.output()).toBe(code);
  }

  const [call] = await broker.expectCalls("deprovision");
  expect(call.instanceId).toBe(spec.externalID);
  expect(call.url).toContain(`plan_id=${MYSQL_PREMIUM_ID}`);
  expect((await world.api.list("instance")).map(({ metadata }) => metadata.uid)).toEqual([
    namesake.metadata.uid,
  ]);
  expect((await records(world)).map(({ closed }) => closed?.how)).toEqual(["purged"]);
  expect(await world.svcat("purge orphan db -y --ignore-not-found")).toMatchObject({ code: 0, stdout: "" });
});

test("the record stays open until the broker confirms, however the run ends", async ({ world }) => {
  const broker = await world.registerBroker();
  broker.allow("deprovision");
  const home = await world.newNamespace();
  const { spec } = await givenOrphan(world, "db", { namespace: home });
  const purge = `purge orphan db -y -n ${home}`;

  broker.answer({ deprovision: 500 });
  await killAfter(world, purge, ({ method }) => method === "POST");
  const adoption = await world.svcat(`adopt db -n ${home}`);
  expect(adoption).toMatchObject({ code: 1, stderr: expect.stringContaining("is being purged") });
  await killAfter(world, purge, ({ method }) => method === "DELETE");
  await expect.poll(() => broker.calls.at(-1).status).toBe(500);
  const late = await world.svcat(`${purge} --timeout 300ms`);
  expect(late).toMatchObject({
    code: 4,
    stdout: "",
    stderr: expect.stringContaining("the broker answered 500"),
  });

  // The controller finishes with nobody watching, and the namespace goes too.
  broker.answer({});
  await expect.poll(() => world.api.list("instance", { namespace: home })).toEqual([]);
  await world.api.delete("namespace", home);
  expect(await openRecords(world)).toHaveLength(1);
  expect((await succeed(world, purge)).stdout).toBe("orphan/db purged\n");
  expect(broker.calls.at(-1)).toMatchObject({ instanceId: spec.externalID, status: 410 });
  expect(await openRecords(world)).toEqual([]);
});

test("a service in use, or at another broker, is not purged", async ({ world }) => {
  const broker = await world.registerBroker();
  const other = await world.newNamespace();
  const [reused] = await Promise.all([
    givenOrphan(world, "reused"),
    givenOrphan(world, "moved"),
    world.givenInstance("kept"),
  ]);
  await succeed(world, "set deletion-policy instance/kept retain");
  await world.givenInstance("heir", { namespace: other, externalID: reused.spec.externalID });
  const stranger = await world.startBroker();
  await world.api.patch("clusterBroker", "acme", { spec: { url: stranger.url } });

  await Promise.all(
    [
      ["reused", `instance heir in namespace ${other}`],
      ["kept", "still exists"],
      ["moved", `the service was at ${broker.url}`],
    ].map(async ([name, text]) => {
      expect(await recorded(world, `purge orphan ${name} -y`)).toMatchObject({
        code: 1,
        writes: [],
        stderr: expect.stringContaining(text),
      });
    }),
  );
});

test("an object that goes without the broker's word proves nothing", async ({ world }) => {
  const broker = await world.registerBroker();
  const { spec, metadata } = await givenOrphan(world);
  const proxy = await world.proxy();
  let isSabotaged = false;
  proxy.intercept(async ({ method }) => {
    if (method !== "DELETE" || isSabotaged) return;
    isSabotaged = true;
    await world.api.patch("instance", `purge-${metadata.uid}`, { metadata: { finalizers: null } });
    await world.api.delete("instance", `purge-${metadata.uid}`);
  });
  await succeed(world, "purge orphan db -y", { kubeconfig: proxy.kubeconfig });
  expect(proxy.requests.filter(({ method, isWrite }) => isWrite && method === "POST")).toHaveLength(2);
  await broker.expectCalls("deprovision");
  expect(broker.holds(spec.externalID)).toBe(false);
});

test("what was abandoned after its broker was deregistered is purged or adopted once the broker is back", {
  tags: ["long"],
}, async ({ world }) => {
  const broker = await world.registerBroker();
  const redis = { class: "acme-redis" };
  const [junk, db] = await Promise.all([
    world.givenInstance("junk", redis),
    world.givenInstance("db", redis),
  ]);
  await world.api.delete("clusterBroker", "acme");
  await expect.poll(() => world.api.list("clusterClass")).toEqual([]);
  await world.untilGone("clusterBroker", "acme");
  await succeed(world, "deprovision junk db --abandon -y");
  expect((await openRecords(world)).map(({ ids }) => ids.service_id)).toEqual([undefined, undefined]);

  const url = broker.url.replace("//", "//user:secret@");
  await world.api.create("clusterBroker", { metadata: { name: "acme" }, spec: { url } });
  await world.until("clusterBroker", "acme", isReady);
  const [purged] = await Promise.all([succeed(world, "purge orphan junk -y"), succeed(world, "adopt db")]);
  expect(purged.stderr).toContain("check that it is acme");
  expect([junk, db].map(({ spec }) => broker.holds(spec.externalID))).toEqual([false, true]);

  // The record leaves the password out of the address, which is the same broker all the same.
  await world.api.delete("instance", "db");
  broker.allow("update", "deprovision");
  await succeed(world, "purge orphan db -y");
  expect(await openRecords(world)).toEqual([]);
});
