import { describe, expect } from "vitest";
import { submitRecord } from "../support/ledger.ts";
import { applyRoles, BREAK_GLASS, developerIn, SUBMITTED_RECORD, userIn } from "../support/roles.ts";
import { ledgerRecords } from "../support/trouble.ts";
import { test, type World } from "../support/world.ts";

async function givenUsers(world: World) {
  await applyRoles(world);
  const broker = await world.registerBroker();
  const team = await world.newNamespace();
  const developer = await userIn(world, "dev", developerIn(team));
  const admin = await userIn(world, "ada", BREAK_GLASS);
  const orphans = async () => JSON.parse((await admin("get orphans -A -o json")).stdout).items;
  return { broker, team, admin, orphans, developer: (line) => developer(`${line} -n ${team}`) };
}

describe("a developer with the printed roles", () => {
  test("leaves records that administrators see and settle after the namespace is gone", {
    tags: ["long"],
  }, async ({ world }) => {
    const { broker, team, developer, admin, orphans } = await givenUsers(world);
    const [dropped, kept] = await Promise.all(
      ["dropped", "kept"].map((name) =>
        world.givenInstance(name, { namespace: team, plan: "premium", parameters: { size: 7 } }),
      ),
    );
    for (const line of [
      "deprovision dropped --abandon -y --reason done",
      "set deletion-policy instance/kept retain",
    ])
      expect(await developer(line)).toMatchObject({
        code: 0,
        stderr: expect.not.stringContaining("only on this"),
      });
    expect(await orphans()).toHaveLength(1);
    expect((await developer("deprovision kept")).code).toBe(0);

    expect(await developer("forget orphan dropped -y")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("closed on this machine only"),
    });
    const [{ metadata }] = await world.api.list(SUBMITTED_RECORD);
    for (const line of [
      "get submittedrecords",
      `get submittedrecord ${metadata.name}`,
      `delete submittedrecord ${metadata.name}`,
      `patch submittedrecord ${metadata.name} --type merge -p '{"record":"{}"}'`,
      "get configmaps -n svcat-ledger",
      "create configmap record-mine -n svcat-ledger",
    ])
      expect((await world.kubectl(`--as dev ${line}`)).stderr, line).toContain("forbidden");

    await world.api.delete("namespace", team);
    await world.untilGone("namespace", team);
    expect((await orphans()).sort((one, other) => one.action.localeCompare(other.action))).toMatchObject([
      { uid: dropped.metadata.uid, action: "abandoned", by: "dev", reason: "done", unverified: true },
      { uid: kept.metadata.uid, action: "retained", manifest: { spec: { parameters: { size: 7 } } } },
    ]);
    expect((await admin("get orphans -A")).stdout).toContain("abandoned (unverified)");

    expect(await admin(`purge orphan dropped -n ${team} -y`)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("is unverified"),
    });
    expect(await broker.expectCalls("deprovision")).toMatchObject([{ instanceId: dropped.spec.externalID }]);
    expect(await admin(`adopt kept --from-namespace ${team}`)).toMatchObject({ code: 0 });
    await broker.expectCalls("update");
    expect([await orphans(), await world.api.list(SUBMITTED_RECORD)]).toEqual([[], []]);
    const closings = (await ledgerRecords(world)).flatMap(({ closed }) => closed?.how ?? []);
    expect(closings).toEqual(["purged", "adopted"]);
  });

  test("cannot hide or change another team's record, or reach its service, with a false one", async ({
    world,
  }) => {
    const { team, admin, orphans } = await givenUsers(world);
    const [live] = await Promise.all(["live", "orders", "old"].map((name) => world.givenInstance(name)));
    await admin("deprovision orders old --abandon -y");
    await admin("forget orphan old -y");
    const [old, orders] = await ledgerRecords(world);

    const closed = { at: orders.at, by: "ada", how: "purged" };
    await submitRecord(world, { ...orders, revision: 99, closed, reason: "changed" });
    expect(await orphans()).toEqual([expect.objectContaining({ ...orders, presence: "gone" })]);

    // Under the true record's own name, and with an ID that looks like that name.
    const ids = { ...orders.ids, service_id: "of-another-broker" };
    const { uid: twin } = (await submitRecord(world, { ...orders, ids, uid: "orders" })).metadata;
    expect(await admin(`purge orphan ${twin} -y`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("another class or broker"),
    });
    expect((await admin(`forget orphan ${twin} -y`)).code).toBe(0);
    expect(await orphans()).toEqual([expect.objectContaining({ ...orders, presence: "gone" })]);

    const liveId = live.spec.externalID;
    const claims = [
      { name: "by-uid", uid: live.metadata.uid, id: liveId, because: "instance/live" },
      { name: "of-orphan", uid: orders.uid, id: orders.ids.instance_id, because: "instance/orders" },
      { name: "of-forgotten", uid: "new-1", id: old.ids.instance_id, because: "instance/old" },
      { name: "by-path", uid: "new-2", id: `x/../${liveId}`, because: "another spelling" },
    ];
    for (const { name, uid, id, because } of claims) {
      const object = { ...orders.object, namespace: team, name };
      await submitRecord(
        world,
        { ...orders, uid, object, ids: { ...orders.ids, instance_id: id }, unverified: false },
        { finalizers: ["example.com/stay"] },
      );
      const results = await Promise.all(
        [`purge orphan ${name} -y`, `adopt ${name}`].map((line) => admin(`${line} -n ${team}`)),
      );
      for (const result of results)
        expect(result, name).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(because) });
      expect(await admin(`forget orphan ${name} -n ${team} -y`)).toMatchObject({ code: 0 });
    }
    await submitRecord(world, { not: "a record" }, { name: "orders" });
    const [, name] = /forget orphan (\S+)/.exec((await admin("get orphans")).stderr);
    expect((await admin(`forget orphan ${name} -y`)).code).toBe(0);
    expect((await admin("get orphans")).stderr).toBe("");
    expect(await world.api.list("instance", { namespace: team })).toEqual([]);
    expect(await orphans()).toEqual([expect.objectContaining({ ...orders, presence: "gone" })]);
  });
});
