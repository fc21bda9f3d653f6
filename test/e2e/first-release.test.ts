import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { CF } from "../../sandbox/operators/crds.ts";
import { ROOT } from "../support/cli.ts";
import { storeRecord, storeRecordLocally } from "../support/ledger.ts";
import { FINALIZER, ledgerRecords } from "../support/trouble.ts";
import { isFailed, isReady, test, type World } from "../support/world.ts";
import { givenCf, succeeds, svcat, test as testWithOperators } from "./operators/fixtures.ts";

const directory = join(ROOT, "test/fixtures/first-release");
const sample = (name: string) => readFileSync(join(directory, name), "utf8");

/** The stored texts, moved to this cluster and broker. */
async function recordsIn(world: World, brokerUrl: string) {
  const id = (await world.api.get("namespace", "kube-system"))?.metadata.uid;
  return readdirSync(join(directory, "ledger")).map((name) => {
    const stored = sample(`ledger/${name}`);
    const text = stored
      .replace(JSON.parse(stored).cluster.id, id)
      .replaceAll("https://broker.example.test", brokerUrl);
    return { text, record: JSON.parse(text) };
  });
}

describe("what the first release stored", () => {
  test.for([
    ["ConfigMaps", storeRecord],
    ["files", storeRecordLocally],
  ] as const)("its records open whole from %s", async ([place, store], { world }) => {
    const broker = await world.registerBroker();
    await Promise.all(["shop", "svcat-ledger"].map((name) => world.newNamespace(name)));
    const stored = await recordsIn(world, broker.url);
    for (const { text, record } of stored) await store(world, record.uid, text);
    const open = stored.map(({ record }) => record).filter(({ closed }) => closed === undefined);
    expect(new Set(open.map(({ operator }) => operator)).size).toBe(4);

    const listing = await svcat(world, "get orphans -A -o json");
    expect(listing).toMatchObject({ code: 0, stderr: "" });
    const { items, monthlyTotals } = JSON.parse(listing.stdout);
    expect(items).toHaveLength(open.length);
    for (const record of open) {
      expect(items.find(({ uid }) => uid === record.uid)).toMatchObject({ ...record, presence: "gone" });
      const description = await succeeds(world, `describe orphan ${record.uid} -n shop`);
      for (const id of Object.values(record.ids)) expect(description).toContain(id);
    }
    expect(monthlyTotals).toMatchObject([{ amount: 99, currency: "USD" }]);

    const named = (name) => open.find(({ object }) => object.name === name);
    await succeeds(world, "purge orphan orders -n shop -y");
    expect(await broker.expectCalls("deprovision")).toMatchObject([
      { instanceId: named("orders").ids.instance_id },
    ]);
    await succeeds(world, "forget orphan kept -n shop -y");
    const { uid, revision } = named("kept");
    const closed =
      place === "files"
        ? JSON.parse(readFileSync(join(world.stateHome, `kubectl-svcat/ledger/${uid}.json`), "utf8"))
        : (await ledgerRecords(world)).find((record) => record.uid === uid);
    expect(closed).toEqual({ ...named("kept"), revision: revision + 1, closed: expect.anything() });
  });

  test("its annotations and its defaults file mean what they meant", async ({ world }) => {
    const broker = await world.registerBroker();
    const objects = JSON.parse(sample("annotated.json"));
    const entries = objects.filter(({ kind }) => /class|plan/i.test(kind));
    await succeeds(world, ["set", "defaults", "-f", join(directory, "defaults.yaml")]);
    expect(await succeeds(world, "get defaults -o yaml")).toBe(sample("defaults.yaml"));
    for (const { kind, metadata, spec } of entries) {
      await world.api.patch(kind, metadata.name, { metadata: { annotations: null } });
      await world.api.patch(kind, metadata.name, { metadata, spec });
    }
    expect(await succeeds(world, "get defaults -o yaml")).toBe(sample("defaults.yaml"));
    await succeeds(world, "provision fresh --type database --wait");
    expect(await broker.expectCalls("provision")).toMatchObject([
      { body: { parameters: { location: "eastus" } } },
    ]);

    const stored = (name) => {
      const { metadata, spec } = objects.find((object) => object.metadata.name === name);
      return { annotations: metadata.annotations, spec };
    };
    await world.givenInstance("live", { plan: "premium", ...stored("live") });
    await world.givenBinding("live-app", "live", stored("live-app"));
    expect(await succeeds(world, "describe instance live")).toMatch(
      /Type: +database.*at most 10 attempts, delays from 1m to 1h/s,
    );
    // What came from a default is no difference, so the same command lines still succeed without one.
    await succeeds(
      world,
      "set plan acme-mysql/premium --clear provision-params --clear bind-params --clear secret-transform",
    );
    await succeeds(world, "provision live --class acme-mysql --plan premium");
    await succeeds(world, "bind live --name live-app");

    await world.givenInstance("taken", stored("taken"));
    expect((await world.api.get("instance", "taken"))?.metadata.finalizers).toEqual([FINALIZER]);
    expect((await svcat(world, "deprovision taken")).stderr).toContain("asks to be retained");

    broker.answer({ provision: { status: 400, description: "no capacity" } });
    await world.givenInstance("failed", { ...stored("failed"), wait: false });
    await world.until("instance", "failed", isFailed);
    await broker.expectCalls("provision");
    expect(await succeeds(world, "describe instance failed")).toMatch(
      /at most 3 attempts.*Retries: +1 attempt/s,
    );
  });

  test("an instance that its retry deleted is created anew from the copy", async ({ world }) => {
    const broker = await world.registerBroker();
    const [{ metadata, data }] = JSON.parse(sample("interrupted.json"));
    const { name, labels, namespace } = metadata;
    await world.newNamespace(namespace);
    await world.api.create("configMap", { metadata: { name, labels }, data }, { namespace });

    expect(await succeeds(world, "retry --all -n shop")).toContain("instance/lost created anew");
    expect((await world.until("instance", "lost", isReady, { namespace })).metadata.labels.team).toBe("shop");
    expect(await broker.expectCalls("provision")).toMatchObject([{ body: { parameters: { backup: true } } }]);
    expect(await world.api.get("configMap", name, { namespace })).toBeUndefined();
  });

  testWithOperators("its abandon and its retry on Cloud Foundry are carried on", async ({ world, cf }) => {
    const [, held, spent] = JSON.parse(sample("interrupted.json"));
    await givenCf(world, "held");
    await world.api.patch(CF.instance, "held", { metadata: { finalizers: held.metadata.finalizers } });
    expect((await svcat(world, "doctor instance/held")).stdout).toContain("an abandon was interrupted");
    await succeeds(world, "deprovision held --abandon -y");
    await world.untilGone(CF.instance, "held");
    expect(cf.platform.named("instance/held")).toBeDefined();

    await cf.pause();
    const { name, annotations } = spent.metadata;
    await world.api.create(CF.instance, { metadata: { name, annotations }, spec: spent.spec });
    await world.api.patchStatus(CF.instance, name, spent.status);
    // Its status still says that the retries have run out.
    expect(await succeeds(world, "describe instance spent")).toMatch(/Status: +Pending.*Retry limit: +2/s);
  });
});
