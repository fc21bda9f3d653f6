import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { storeRecord } from "../support/ledger.ts";
import { cells, FINALIZER, ledgerRecords } from "../support/trouble.ts";
import { eventually, REAL_CONTROLLER, test, type World } from "../support/world.ts";

const version1 = JSON.parse(
  readFileSync(new URL("../fixtures/ledger-record-v1.json", import.meta.url), "utf8"),
);

// The real controller needs Kubernetes 1.21, which cannot say who the user is.
const admin = REAL_CONTROLLER ? "kubeconfig user sandbox" : "admin";

const directoryOf = (world: World) => join(world.stateHome, "kubectl-svcat/ledger");

describe("the ledger", () => {
  test("lists what may still cost money, prints requests that really clean it up, and forgets on request", async ({
    world,
  }) => {
    const broker = await world.registerBroker({ auth: { username: "svcat", password: "s3cret" } });
    const db = await world.givenInstance("db", { plan: "premium", externalID: "it's/an id" });
    await world.givenInstance("second", { plan: "premium" });
    await world.givenBinding("app", "db");
    await world.svcat("deprovision db second --abandon --cascade -y --reason 'vendor gone'");

    const { stdout } = await world.svcat("get orphans");
    expect(cells(stdout).find(([name]) => name === "db")).toEqual([
      "db",
      world.namespace,
      "instance",
      "acme-mysql",
      "premium",
      "99 USD/month",
      "abandoned",
      expect.any(String),
      admin,
      "vendor gone",
    ]);
    expect(stdout).toMatch(/\nTotal: an estimated 198 USD\/month\n$/);
    const file = join(directoryOf(world), `${db.metadata.uid}.json`);
    expect([statSync(file).mode & 0o777, statSync(directoryOf(world)).mode & 0o777]).toEqual([0o600, 0o700]);
    const records = await ledgerRecords(world);
    expect(JSON.parse(readFileSync(file, "utf8"))).toEqual(records[1]);
    expect(JSON.stringify(records)).not.toMatch(/s3cret|hunter2|finalizers/);

    const requests = (await world.svcat("describe orphan db")).stdout.match(/curl -g -X DELETE.*/g);
    await world.run("sh", ["-c", requests?.join("\n") ?? ""], {
      env: { BROKER_USER: "svcat", BROKER_PASSWORD: "s3cret" },
    });
    await broker.expectCalls("unbind", "deprovision");
    expect(broker.holds("it's/an id")).toBe(false);

    expect((await world.svcat("forget orphan db")).code).toBe(3);
    const terminal = world.terminal("forget orphan db app");
    await terminal.waitFor("Are you sure?");
    terminal.type("y\r");
    expect((await terminal.result).code).toBe(0);
    const left = JSON.parse((await world.svcat("get orphans -A -o json")).stdout);
    expect(left).toMatchObject({
      items: [{ object: { name: "second" }, presence: "gone" }],
      monthlyTotals: [{ amount: 99, currency: "USD" }],
    });
    expect(await world.svcat("forget orphan db -y --ignore-not-found")).toEqual({
      code: 0,
      stdout: "",
      stderr: "",
    });
  });

  test("forgets an instance twice without forgetting the binding of the same name", async ({ world }) => {
    await world.registerBroker();
    await world.givenInstance("db");
    await world.givenBinding("db", "db");
    await world.svcat("deprovision db --abandon --cascade -y");
    expect((await world.svcat("forget orphan db -y")).code).toBe(0);
    expect(await world.svcat("forget orphan db -y")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("binding/db"),
    });
    expect((await world.svcat("forget orphan binding/db -y")).stdout).toBe("orphan/binding/db forgotten\n");
  });

  test("falls back to this machine's copy with a warning, and with neither lets nothing go", async ({
    world,
  }) => {
    await world.registerBroker();
    await world.givenInstance("db");
    const kubeconfig = await world.userWith([{ resources: ["*"], verbs: ["*"], namespace: world.namespace }]);
    const env = { XDG_STATE_HOME: world.file("a-file", "") };

    expect(await world.svcat("deprovision db --abandon -y", { kubeconfig, env })).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("its record could not be stored anywhere"),
    });
    expect((await world.api.get("instance", "db"))?.metadata.finalizers).toEqual([FINALIZER]);

    expect(await world.svcat("deprovision db --abandon -y", { kubeconfig })).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("recorded only on this machine"),
    });
    expect(await world.svcat("get orphans -o name", { kubeconfig })).toMatchObject({
      code: 0,
      stdout: "orphan/db\n",
    });
    const stranger = await world.userWith([{ apiGroups: [""], resources: ["configmaps"], verbs: ["list"] }]);
    expect((await world.svcat("get orphans", { kubeconfig: stranger })).stdout).toContain(
      "abandoned (object unknown)",
    );
  });

  test("keeps what it knew of a broker that has since been deregistered", async ({ world }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db", { plan: "premium" });
    await world.svcat("set deletion-policy instance/db retain");
    const [{ ids, costs }] = await ledgerRecords(world);
    await world.api.delete("clusterBroker", "acme");
    await eventually("the classes to go", async () => (await world.api.list("clusterClass")).length === 0);

    expect((await world.svcat("deprovision db")).code).toBe(0);
    expect(costs).toHaveLength(1);
    expect(await ledgerRecords(world)).toMatchObject([{ broker: { url: broker.url }, ids, costs }]);
  });

  test("names an orphan by its ID where the name is shared, and skips a file under another name", async ({
    world,
  }) => {
    const cluster = { server: world.api.access.server };
    for (const [file, uid] of [
      ["11111111", "11111111"],
      ["22222222", "22222222"],
      ["copy", "33333333"],
    ])
      world.file(
        `state/kubectl-svcat/ledger/${file}.json`,
        JSON.stringify({ ...version1, cluster, uid, ids: { instance_id: uid } }),
      );
    expect(await world.svcat("describe orphan 22222222 -n shop")).toMatchObject({
      stdout: expect.stringContaining("svcat forget orphan orders@22222222 -n shop\n"),
      stderr: expect.stringContaining('copy.json: it must be named after its field "uid"'),
    });
  });

  test("is kept in the namespace that the flag or the variable names", async ({ world }) => {
    await world.registerBroker();
    await world.givenInstance("db");
    await world.svcat("deprovision db --abandon -y --ledger-namespace books");
    expect(await ledgerRecords(world, "books")).toHaveLength(1);
    const env = { SVCAT_LEDGER_NAMESPACE: "books", XDG_STATE_HOME: join(world.directory, "elsewhere") };
    expect((await world.svcat("get orphans -o name", { env })).stdout).toBe("orphan/db\n");
  });

  test("reads a version-1 record, and reports and never overwrites a damaged or newer one", async ({
    world,
  }) => {
    await world.registerBroker();
    const db = await world.givenInstance("db");
    await world.newNamespace("svcat-ledger");
    const old = { ...version1, cluster: { server: world.api.access.server }, unknownField: "kept" };
    const newer = JSON.stringify({ version: 2, uid: db.metadata.uid });
    await storeRecord(world, old.uid, JSON.stringify(old));
    await storeRecord(world, db.metadata.uid, newer);
    await storeRecord(world, "broken", "{not json");
    world.file(
      "state/kubectl-svcat/ledger/other.json",
      `\ufeff${JSON.stringify({ ...version1, uid: "other" }, undefined, 2).replaceAll("\n", "\r\n")}`,
    );

    const { code, stdout, stderr } = await world.svcat("get orphans -A");
    expect([code, cells(stdout)[1].slice(0, 6)]).toEqual([
      0,
      ["orders", "shop", "instance", "acme-mysql", "premium", "80.5 EUR/month"],
    ]);
    expect(stderr).toContain("format version 2; upgrade");
    expect(stderr).toContain("skipped ConfigMap svcat-ledger/record-broken");
    expect(stderr).toContain("1 record of other clusters");
    expect((await world.svcat("describe orphan orders -n shop")).stdout).toContain(
      "?service_id=Acme_MySQL%3Av1&plan_id=Acme_MySQL%2FPremium&",
    );

    expect(await world.svcat("deprovision db --abandon -y")).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("is left as it is"),
    });
    expect(readdirSync(directoryOf(world))).toContain(`${db.metadata.uid}.json`);
    await world.svcat("forget orphan orders -n shop -y");
    const stored = async (uid) =>
      (await world.api.get("configMap", `record-${uid}`, { namespace: "svcat-ledger" }))?.data["record.json"];
    expect(await stored(db.metadata.uid)).toBe(newer);
    expect(JSON.parse(await stored(old.uid))).toMatchObject({
      ...old,
      revision: 2,
      closed: { how: "forgotten", by: admin },
    });
  });
});
