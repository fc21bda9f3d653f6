import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect } from "vitest";
import { recordOf, storeRecord, storeRecordLocally } from "../support/ledger.ts";
import { FINALIZER, ledgerRecords, stick } from "../support/trouble.ts";
import { test } from "../support/world.ts";
import { succeeds, svcat } from "./operators/fixtures.ts";

const nested = (depth: number, inner = "1") => JSON.parse(`${"[".repeat(depth)}${inner}${"]".repeat(depth)}`);
// 200,000 ones, 20 lists deep. The real webhook's time grows with the square of a list's length.
const manyOnes = { list: nested(19, Array(20_000).fill("[1,1,1,1,1,1,1,1,1,1]").join()) };

// Every write of such an object passes through the webhook and the controller.
describe("a large record", { timeout: 300_000 }, () => {
  test("is stored in both places and read back whole, or nothing is let go", { tags: ["long"] }, async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    const { metadata } = await world.givenInstance("wide", { parameters: manyOnes });
    await succeeds(world, "set deletion-policy instance/wide retain");
    await succeeds(world, "deprovision wide --abandon -y");
    expect(statSync(join(world.stateHome, `kubectl-svcat/ledger/${metadata.uid}.json`)).size).toBeLessThan(
      500_000,
    );
    const [{ manifest }] = await ledgerRecords(world);
    const shown = JSON.parse(await succeeds(world, "get orphan wide -o json")).manifest;
    for (const { spec } of [manifest, shown])
      expect(JSON.stringify(spec.parameters) === JSON.stringify(manyOnes)).toBe(true);

    await world.givenInstance("deep", { parameters: { list: nested(300) } });
    for (const line of [
      "set deletion-policy instance/deep retain",
      "deprovision deep --abandon -y",
      "deprovision deep --abandon --dry-run",
    ]) {
      expect(await svcat(world, line), line).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(
          "could not be read back: it nests deeper than the limit of 256 levels",
        ),
      });
    }
    expect((await world.api.get("instance", "deep"))?.metadata.finalizers).toEqual([FINALIZER]);

    await world.givenInstance("loud");
    await stick(world, broker, "instance", "loud");
    const { status } = await world.api.get("instance", "loud");
    const conditions = status.conditions.map((condition) => ({
      ...condition,
      message: "fire ".repeat(220_000),
    }));
    await world.api.patchStatus("instance", "loud", { conditions });
    const abandoned = await svcat(world, "deprovision loud --abandon -y");
    expect(abandoned).toMatchObject({ code: 0, stderr: expect.not.stringContaining("only on this machine") });
    const [{ lastError }] = await ledgerRecords(world);
    expect(lastError).toBe(`${"fire ".repeat(400)}…`);
    expect(abandoned.stderr.length).toBeLessThan(10_000);
  });

  test("opens as the first release wrote it, indented and with the whole message", async ({ world }) => {
    const record = recordOf(world, "wide", { lastError: "fire ".repeat(220_000) });
    record.manifest.spec.parameters = manyOnes;
    const file = storeRecordLocally(world, record.uid, JSON.stringify(record, undefined, 2));
    expect(statSync(file).size).toBeGreaterThan(10_000_000);
    const { presence, ...shown } = JSON.parse(await succeeds(world, "get orphan wide -o json"));
    expect(JSON.stringify(shown) === JSON.stringify(record)).toBe(true);
    expect((await succeeds(world, "describe orphan wide")).length).toBeLessThan(10_000);
    await succeeds(world, "forget orphan wide -y");
    expect(await succeeds(world, "get orphans -o name")).toBe("");
  });
});

describe("a damaged record", () => {
  test("is named and skipped, stops no work on its neighbours, and can be forgotten", async ({ world }) => {
    const broker = await world.registerBroker();
    await Promise.all(["db", "spare"].map((name) => world.givenInstance(name)));
    await succeeds(world, "deprovision db spare --abandon -y");
    const inNamespace = (namespace) => ({ object: { ...recordOf(world, "odd").object, namespace } });
    const damage = {
      missing: inNamespace(undefined),
      empty: inNamespace(""),
      slash: inNamespace("a/b"),
      deep: { manifest: { spec: nested(1500) } },
    };
    const names: string[] = [];
    for (const [name, changes] of Object.entries(damage)) {
      const text = (uid) => JSON.stringify(recordOf(world, name, { uid, ...changes }));
      await storeRecord(world, name, text(name));
      storeRecordLocally(world, `local-${name}`, text(`local-${name}`));
      names.push(`record-${name}`, `local-${name}.json`);
    }
    // The deepest that is allowed must print.
    await storeRecord(
      world,
      "edge",
      JSON.stringify(recordOf(world, "edge", { uid: "edge", extra: nested(254) })),
    );

    for (const line of [
      "get orphans -A",
      "get orphans -o yaml",
      "describe orphan db",
      "purge orphan db -y",
      "adopt spare",
      "forget orphan edge -y",
    ]) {
      const { code, stderr } = await svcat(world, line);
      expect([code, names.filter((name) => !stderr.includes(`${name}: it`))], `${line}\n${stderr}`).toEqual([
        0,
        [],
      ]);
    }
    await broker.expectCalls("deprovision", "update");

    await succeeds(world, ["forget", "orphan", ...names, "-y"]);
    expect((await svcat(world, "get orphans -A")).stderr).toBe("No orphans found.\n");
    const setAside = await world.api.get("configMap", "record-slash", { namespace: "svcat-ledger" });
    expect(setAside?.data["record.json"]).toContain('"a/b"');
    expect(existsSync(join(world.stateHome, "kubectl-svcat/ledger/local-slash.json.forgotten"))).toBe(true);
  });

  test("with any value in any field is either shown or named", async ({ world }) => {
    const paths = (value, path: string[] = []): string[][] =>
      typeof value === "object"
        ? Object.entries(value).flatMap(([key, child]) => [[...path, key], ...paths(child, [...path, key])])
        : [];
    const extras = [
      ["closed"],
      ["free"],
      ["unverified"],
      ["presence"],
      ["broker", "auth"],
      ["ids", "__proto__"],
    ];
    const junk = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom<unknown>(
        undefined,
        "",
        "..",
        "a/b",
        "%",
        "\ud800",
        "\u001b[2J",
        "constructor",
        "x".repeat(5000),
        -1,
        1e308,
        nested(1500),
      ),
    );
    const change = fc.tuple(fc.constantFrom(...paths(recordOf(world, "any")), ...extras), junk);
    const samples = fc.sample(fc.array(change, { minLength: 1, maxLength: 2 }), { seed: 1, numRuns: 400 });
    const files = samples.map((changes, index) => {
      const record = recordOf(world, `odd${index}`);
      for (const [path, value] of changes) {
        const parent = path.slice(0, -1).reduce((object, key) => object?.[key], record);
        if (typeof parent === "object" && parent !== null)
          Object.defineProperty(parent, path.at(-1), { value, enumerable: true, configurable: true });
      }
      storeRecordLocally(world, `uid-of-odd${index}`, JSON.stringify(record));
      return { uid: `uid-of-odd${index}`, record };
    });
    storeRecordLocally(world, "uid-of-healthy", JSON.stringify(recordOf(world, "healthy")));

    for (const line of [
      "get orphans -A -o wide",
      "get orphans -A -o yaml",
      "get orphans -o name",
      "describe orphan healthy",
    ]) {
      const { code, stdout, stderr } = await svcat(world, line);
      expect([line, code, stdout.includes("healthy"), (stdout + stderr).includes("\u001b")]).toEqual([
        line,
        0,
        true,
        false,
      ]);
    }
    const { stdout, stderr } = await svcat(world, "get orphans -A -o json");
    const shown = new Set(JSON.parse(stdout).items.map(({ uid }) => uid));
    const lost = files.filter(
      ({ uid, record }) =>
        !shown.has(uid) &&
        !stderr.includes(`${uid}.json: `) &&
        record.cluster.server === world.api.access.server,
    );
    expect(lost.map(({ uid }) => uid)).toEqual([]);
    expect(shown.size).toBeGreaterThan(100);
    expect(shown.size).toBeLessThan(300);
  });
});
