import { describe, expect } from "vitest";
import {
  CORE,
  DELETION_ATTEMPT,
  IN_USE,
  MANAGED,
  PAUSED,
  PLATFORM,
} from "../../../../sandbox/operators/crossplane/kinds.ts";
import { meanwhile, stripFinalizers } from "../../../support/meddling.ts";
import { FOREIGN, fails, given, refuses, succeeds, svcat } from "../support.ts";
import {
  annotate,
  DATABASE,
  givenComposite,
  hurried,
  isPausedNow,
  orphans,
  passwordIn,
  test,
} from "./fixture.ts";

describe("composites and claims", () => {
  test("a nested tree is abandoned during a pass, adopted, and purged", async ({ world, provider, core }) => {
    const sql = provider.platform;
    const stack = await given(world, PLATFORM.stack, "shop", { databaseName: "shop" });
    const { AppDatabase: inner, ConfigMap: settings } = Object.fromEntries(
      stack.spec.crossplane.resourceRefs.map((ref) => [ref.kind, ref.name]),
    );
    const [before, password] = [await sql.contents(), await passwordIn(world, "shop")];
    const [{ metadata: database }] = await world.api.list(MANAGED.database);
    const described = await succeeds(world, "describe resource appstack/shop");
    expect(described).toMatch(/On deletion: +DESTROYS 2 of 2 real resources/);
    expect(described).toMatch(
      new RegExp(`─ appdatabase.*/${inner}: Ready\\n.*─ ${DATABASE}/${database.name}: Ready`),
    );
    expect(described).toContain(`configmap/${settings}: exists`);
    for (const line of [`database/${database.name}`, `appdatabase/${inner} --abandon -y`])
      expect(await refuses(world, `deprovision ${line}`)).toContain(
        "part of appstack.platform.example.org/shop, which would make it again",
      );

    core.platform.functionDelay = 400;
    await world.api.patch(PLATFORM.database, inner, { spec: { connectionLimit: 9 } });
    await succeeds(world, "deprovision appstack/shop --abandon --keep-secret -y");
    await core.settled();
    core.platform.functionDelay = 0;
    expect(await world.api.list(MANAGED.database)).toEqual([]);
    expect((await orphans(world)).map((name) => name.split("/")[0])).toEqual([
      "AppDatabase",
      "AppStack",
      "Database",
      "Role",
    ]);
    expect((await world.api.get("configMap", settings)).metadata.ownerReferences ?? []).toEqual([]);

    expect(await refuses(world, "adopt shop --name other")).toContain("only under its old name");
    await succeeds(world, "adopt appstack/shop");
    await succeeds(world, "wait appstack/shop");
    expect(await succeeds(world, "describe resource appstack/shop")).toContain("keeps 2 of 2 real resources");
    expect(await orphans(world)).toEqual([]);
    expect([await sql.contents(), await sql.logsIn("shop", password)]).toEqual([before, true]);

    await succeeds(world, "deprovision appstack/shop --abandon -y");
    await sql.drop("role/shop");
    expect(await fails(world, "adopt shop")).toContain("no longer exists, and nothing was created");
    expect([await world.api.list(MANAGED.database), await world.api.list(PLATFORM.stack)]).toEqual([[], []]);
    expect((await svcat(world, "purge orphan shop --dry-run")).stderr).toContain(
      `${DATABASE}/${database.name}`,
    );
    await succeeds(world, "purge orphan shop -y");
    expect([await orphans(world), await sql.contents(), sql.takeLosses()]).toEqual([
      [],
      {},
      ["drop database/shop"],
    ]);
  });

  test("a claim is abandoned while the core is down, adopted, and deleted", async ({
    world,
    provider,
    core,
  }) => {
    const sql = provider.platform;
    const claim = await given(world, PLATFORM.claim, "team", { databaseName: "team" });
    const before = await sql.contents();
    expect(
      await refuses(world, `deprovision xteamdatabase/${claim.spec.resourceRef.name} --abandon -y`),
    ).toContain("part of teamdatabase");
    const kubeconfig = await world.userWith([
      { apiGroups: ["platform.example.org"], resources: ["teamdatabases"], verbs: ["*"] },
    ]);
    expect(await succeeds(world, "describe resource teamdatabase/team", { kubeconfig })).toContain(
      "you cannot read it",
    );
    expect(await fails(world, "deprovision teamdatabase/team --abandon -y", 1, { kubeconfig })).toContain(
      "you may not read xteamdatabase",
    );

    await core.stop();
    const result = await hurried(world, "deprovision teamdatabase/team --abandon -y");
    expect(result.code, result.stderr).toBe(0);
    await core.start();
    expect((await orphans(world)).map((name) => name.split("/")[0])).toEqual([
      "Database",
      "TeamDatabase",
      "XTeamDatabase",
    ]);
    await succeeds(world, "adopt team");
    await succeeds(world, "wait teamdatabase/team");
    expect(await sql.contents()).toEqual(before);

    await succeeds(world, "set deletion-policy teamdatabase/team delete");
    const { stdout, stderr } = await svcat(world, "deprovision teamdatabase/team --wait");
    expect(stderr).toMatch(/deleting database\S+\s+destroys/);
    expect(stdout).toContain("teamdatabase.platform.example.org/team deleted");
    expect([await orphans(world), sql.takeLosses()]).toEqual([[], ["drop database/team"]]);
  });

  test("a retried deletion ends with the parts", async ({ world, provider, core: _ }) => {
    const kind = PLATFORM.database;
    const retry = async (name, flags = "") => {
      await world.api.patch(kind, name, [{ op: "add", path: "/metadata/finalizers/-", value: FOREIGN }]);
      await world.api.delete(kind, name);
      await world.until(kind, name, ({ metadata }) => metadata.finalizers.length === 1);
      const options = await meanwhile(world, kind, name, () => stripFinalizers(world, kind, name));
      return svcat(world, `retry appdatabase/${name}${flags}`, options);
    };
    const [held] = await Promise.all(["held", "kept"].map((name) => givenComposite(world, name)));

    await succeeds(world, "set deletion-policy appdatabase/kept retain");
    const { stdout } = await retry("kept");
    expect(stdout.match(/the service stays/g), stdout).toHaveLength(2);

    await provider.stop();
    expect(await retry("held", " --timeout 1s")).toMatchObject({
      code: 4,
      stdout: "",
      stderr: expect.stringContaining(held.Database),
    });
  });

  test("a Composition's policy and a Usage are respected", async ({ world, provider, core: _ }) => {
    const sql = provider.platform;
    const [strict] = await Promise.all([
      givenComposite(world, "strict", "strict"),
      givenComposite(world, "loose"),
    ]);
    await passwordIn(world, "loose");
    const before = await sql.contents();
    expect(await succeeds(world, `describe resource database/${strict.Database}`)).toContain(
      "as its Composition says",
    );
    expect(await refuses(world, "set deletion-policy appdatabase/strict retain")).toContain(
      "the Composition strict sets spec.managementPolicies",
    );
    await succeeds(world, "set deletion-policy appdatabase/loose retain");
    expect(
      (await succeeds(world, "deprovision appdatabase/loose --wait")).match(/the service stays/g),
    ).toHaveLength(2);

    const of = {
      apiVersion: MANAGED.database.apiVersion,
      kind: "Database",
      resourceRef: { name: strict.Database },
    };
    await world.api.create(CORE.usage, {
      metadata: { name: "keep" },
      spec: { of, reason: "billing", replayDeletion: true },
    });
    await world.until(MANAGED.database, strict.Database, ({ metadata }) => metadata.labels[IN_USE]);
    for (const flags of ["", "--dry-run=server", "--abandon -y"])
      expect(await refuses(world, `deprovision appdatabase/strict ${flags}`.trim())).toContain(
        "protected by the Usage keep (billing)",
      );
    expect((await world.api.get(MANAGED.database, strict.Database)).metadata.annotations).not.toHaveProperty([
      DELETION_ATTEMPT,
    ]);
    await world.api.delete(CORE.usage, "keep");
    await world.until(MANAGED.database, strict.Database, ({ metadata }) => !metadata.labels[IN_USE]);

    // Deleted while paused, it hangs. Removing its finalizer would have its database deleted.
    await annotate(world, PLATFORM.database, "strict", { [PAUSED]: "true" });
    await world.until(PLATFORM.database, "strict", isPausedNow);
    await world.api.delete(PLATFORM.database, "strict");
    expect((await svcat(world, "doctor appdatabase/strict")).stdout).toMatch(
      /holds up its deletion.*DESTROYS/s,
    );
    await succeeds(world, "deprovision --abandon --stuck --older-than 0s --operator crossplane -y");
    expect((await svcat(world, "adopt strict")).stderr).toContain("is NOT retained");
    expect(await sql.contents()).toEqual(before);
  });
});
