import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { SVCAT } from "../../support/cli.ts";
import { givenOrphan, openRecords, recorded, records, succeed } from "../../support/retention.ts";
import { test } from "../../support/world.ts";

const refused = (text) => ({ code: 1, stdout: "", writes: [], stderr: expect.stringContaining(text) });
const basic = "--class acme-mysql --plan basic";

test("a service with two records is listed once, and neither record alone deletes it", async ({ world }) => {
  const broker = await world.registerBroker();
  const other = await world.newNamespace();
  const { spec, metadata } = await givenOrphan(world, "orders", { plan: "premium" });
  const alone = JSON.parse((await succeed(world, "get orphans -A -o json")).stdout);
  const scratch = await world.givenInstance("scratch", {
    namespace: other,
    plan: "premium",
    externalID: spec.externalID,
  });
  const inUse = JSON.parse((await succeed(world, "get orphans -o json")).stdout);
  expect(inUse).toMatchObject({ items: [{ otherHolders: [{ name: "scratch" }] }], monthlyTotals: [] });
  await succeed(world, `deprovision scratch --abandon -y -n ${other}`);

  const keeper = `the retained orphan instance/orders in namespace ${world.namespace}`;
  const [listed, described, ...refusals] = await Promise.all([
    succeed(world, "get orphans -A -o json"),
    succeed(world, `describe orphan scratch -n ${other}`),
    recorded(world, `purge orphan scratch -y -n ${other}`),
    recorded(world, `adopt scratch -n ${other}`),
    recorded(world, `provision third ${basic} --external-id ${spec.externalID}`),
  ]);
  expect(alone.monthlyTotals).toHaveLength(1);
  expect(JSON.parse(listed.stdout)).toMatchObject({
    items: [{ uid: metadata.uid, otherHolders: [{ namespace: other, record: scratch.metadata.uid }] }],
    monthlyTotals: alone.monthlyTotals,
  });
  expect(described.stdout).toContain(keeper);
  expect(described.stdout).not.toMatch(/purge|DELETE|adopt/);
  expect(refusals).toMatchObject([refused(keeper), refused(keeper), refused(keeper)]);

  const both = await succeed(world, `purge orphan orders ${scratch.metadata.uid} -y`);
  expect(both.stdout).toBe("orphan/orders purged\norphan/scratch purged\n");
  await broker.expectCalls("deprovision");
  expect(await openRecords(world)).toEqual([]);
});

test("a user of one namespace is told what was not checked, and cannot purge what was retained", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  const [junk] = await Promise.all([world.givenInstance("junk"), givenOrphan(world, "db")]);
  await succeed(world, "deprovision junk --abandon -y");
  const kubeconfig = await world.userWith([
    {
      resources: ["serviceinstances", "serviceinstances/status"],
      verbs: ["get", "list", "watch", "create", "patch", "delete"],
      namespace: world.namespace,
    },
    {
      resources: ["clusterserviceclasses", "clusterserviceplans", "serviceclasses", "serviceplans"],
      verbs: ["get", "list"],
    },
  ]);
  const result = await world.svcat("purge orphan db junk -y", { kubeconfig });
  const hidden = `you may not read instances outside namespace ${world.namespace}`;
  expect(result).toMatchObject({ code: 1, stdout: "orphan/junk purged\n" });
  expect(result.stderr).toContain(`it was retained, and ${hidden}`);
  expect(result.stderr).toContain(`warning: ${hidden}`);
  expect(await broker.expectCalls("deprovision")).toMatchObject([{ instanceId: junk.spec.externalID }]);
});

test("every name that get orphans prints is purged through xargs", { tags: ["long"] }, async ({ world }) => {
  const broker = await world.registerBroker();
  const [first] = await Promise.all([world.givenInstance("db"), world.givenInstance("live")]);
  const [, , app] = await Promise.all([
    world.givenBinding("db", "db"),
    world.givenBinding("unnamed", "db"),
    world.givenBinding("app", "live"),
  ]);
  await Promise.all([
    succeed(world, "deprovision db --abandon --cascade -y"),
    succeed(world, "unbind --name app --abandon -y"),
  ]);
  const second = await givenOrphan(world, "db");

  const names = (await succeed(world, "get orphans -o name")).stdout.trim().split("\n");
  const instances = [first, second].map(({ metadata }) => `orphan/db@${metadata.uid.slice(0, 8)}`);
  expect(names.toSorted()).toEqual(
    [...instances, "orphan/binding/db", "orphan/unnamed", "orphan/app"].sort(),
  );
  const [shown] = await Promise.all([
    succeed(world, "get orphan orphan/binding/db -o name"),
    succeed(world, `describe orphan ${instances[0]}`),
    succeed(world, `adopt ${instances[1]} --dry-run`),
    succeed(world, `forget orphan ${names.join(" ")} --dry-run`),
  ]);
  expect(shown.stdout).toBe("orphan/binding/db\n");

  const pipeline = '"$0" get orphans -o name | grep -v unnamed | xargs "$0" purge orphan -y';
  const { code, stdout, stderr } = await world.run("sh", ["-c", pipeline, SVCAT]);
  expect(code, stderr).toBe(0);
  expect(stdout.trim().split("\n").sort()).toEqual(
    names.flatMap((name) => (name === "orphan/unnamed" ? [] : [`${name} purged`])).sort(),
  );
  const [, , unbind] = await broker.expectCalls("deprovision", "deprovision", "unbind");
  expect(unbind).toMatchObject({ bindingId: app.spec.externalID, status: 200 });
  expect((await records(world)).map(({ closed }) => closed?.how)).toEqual(Array(5).fill("purged"));
  expect(await world.api.list("binding")).toEqual([]);
});

test("provision names an orphan's namesake, and its bindings are never unbound from the new service", async ({
  world,
}) => {
  const broker = await world.registerBroker();
  const old = await world.givenInstance("db");
  await Promise.all([world.givenBinding("leaving", "db"), world.givenBinding("staying", "db")]);
  await succeed(world, "set deletion-policy instance/db retain");
  await world.api.delete("instance", "db");
  await world.api.delete("binding", "leaving");

  const dry = await recorded(world, `provision db ${basic} --dry-run`);
  expect(dry).toMatchObject({ code: 0, writes: [], stderr: expect.stringContaining("would be abandoned") });
  const terminal = world.terminal(`provision db ${basic}`);
  await terminal.waitFor("all the same?");
  expect(terminal.output()).toContain(`adopt db -n ${world.namespace}`);
  terminal.type("n\r");
  expect((await terminal.result).code).toBe(3);
  expect(await world.api.list("binding")).toHaveLength(2);

  const { stderr } = await succeed(world, `provision db ${basic} --wait`);
  expect(stderr).toMatch(/name of an orphan.*adopt db.*binding\/leaving.*binding\/staying/s);
  expect(await recorded(world, "unbind --name staying")).toMatchObject(refused("an earlier instance/db"));
  await succeed(world, "unbind --name staying --abandon -y");
  await broker.expectCalls("provision");
  expect(await world.api.list("binding")).toEqual([]);
  const ids = (await openRecords(world)).map((record) => record.ids.instance_id);
  expect(ids).toEqual(Array(3).fill(old.spec.externalID));
});

test("listing and forgetting many orphans reads the ledger once, and few objects one by one", async ({
  world,
}) => {
  const sample = JSON.parse(readFileSync(new URL("../../fixtures/ledger-record-v1.json", import.meta.url)));
  const cluster = { ...sample.cluster, id: (await world.api.get("namespace", "kube-system")).metadata.uid };
  for (let number = 0; number < 300; number++) {
    const uid = `0000000-${number}`;
    const object = { ...sample.object, namespace: world.namespace, name: `db-${number}` };
    const record = { ...sample, uid, object, ids: { instance_id: uid } };
    world.file(`state/kubectl-svcat/ledger/${uid}.json`, JSON.stringify({ ...record, cluster }));
  }
  const names = Array.from({ length: 30 }, (_, number) => `db-${number}`).join(" ");
  for (const [line, printed, mostRequests] of [
    ["get orphans -o name", 300, 60],
    [`forget orphan ${names} -y`, 30, 100],
  ]) {
    const { kubeconfig, requests } = await world.proxy();
    expect((await succeed(world, line, { kubeconfig })).stdout.trim().split("\n")).toHaveLength(printed);
    expect(requests.filter(({ path }) => path.endsWith("/configmaps"))).toHaveLength(1);
    expect(requests.length).toBeLessThan(mostRequests);
  }
});
