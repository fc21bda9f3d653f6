import { describe, expect } from "vitest";
import { CREDENTIALS, providerConfig } from "../../../../sandbox/operators/crossplane/install.ts";
import { CONFIG, EXTERNAL_NAME, MANAGED, PAUSED } from "../../../../sandbox/operators/crossplane/kinds.ts";
import { LOGIN } from "../../../../sandbox/operators/crossplane/platform.ts";
import { FOREIGN, fails, refuses, succeeds, svcat } from "../support.ts";
import {
  annotate,
  DATABASE,
  givenDatabase,
  givenManaged,
  givenRole,
  hurried,
  isPausedNow,
  LEGACY_DATABASE,
  orphans,
  passwordIn,
  ROLE,
  reports,
  test,
} from "./fixture.ts";

describe("managed resources", () => {
  test("are kept, adopted and deleted, in either scope", async ({ world, provider: { platform: sql } }) => {
    const secret = { name: "admin", namespace: world.namespace };
    await Promise.all([
      givenDatabase(world, "orders"),
      givenManaged(world, MANAGED.legacyRole, "admin", { ...LOGIN, writeConnectionSecretToRef: secret }),
      // The list wins over the older field.
      givenManaged(world, MANAGED.legacyDatabase, "old", {
        deletionPolicy: "Orphan",
        managementPolicies: ["Observe", "Create", "Delete"],
      }),
    ]);
    const [before, password] = [await sql.contents(), await passwordIn(world, "admin")];
    expect(await succeeds(world, "get resources -A")).toMatch(/orders.*Ready/);
    await succeeds(world, "wait database/orders role/admin");
    expect(await succeeds(world, "describe resource database/orders")).toMatch(
      /On deletion: +DESTROYS the real resource: spec.managementPolicies is \[\*]/,
    );
    expect(await succeeds(world, "describe resource database/old")).toMatch(
      /DESTROYS.*overrides spec.deletionPolicy/s,
    );

    await succeeds(world, "set deletion-policy database/old retain");
    expect((await world.api.get(MANAGED.legacyDatabase, "old")).spec.managementPolicies).toEqual([
      "Observe",
      "Create",
    ]);
    expect(await succeeds(world, "deprovision database/old --wait")).toContain(
      "the service stays: external_name=old",
    );
    await succeeds(world, "set deletion-policy role/admin retain");
    expect((await svcat(world, "deprovision role/admin --dry-run")).stderr).toContain(
      "only copy of a password",
    );
    expect(
      await succeeds(world, "deprovision database/orders role/admin --abandon --keep-secret -y"),
    ).toContain('its Secret "admin" is kept');
    expect(await orphans(world)).toEqual(["Database/old", "Database/orders", "Role/admin"]);

    await succeeds(world, "adopt orders --dry-run=server");
    for (const name of ["orders", "admin", "old"])
      expect(await succeeds(world, `adopt ${name}`)).toContain(`/${name} adopted`);
    expect(await succeeds(world, "adopt old")).toContain("adopted already");
    expect(await orphans(world)).toEqual([]);
    expect(await sql.contents()).toEqual(before);
    expect([await passwordIn(world, "admin"), await sql.logsIn("admin", password)]).toEqual([password, true]);

    await succeeds(world, "set deletion-policy database/orders delete");
    expect((await world.api.get(MANAGED.database, "orders")).spec.managementPolicies).toEqual(["*"]);
    expect(await succeeds(world, "deprovision database/orders --wait")).toContain(
      `${DATABASE}/orders deleted`,
    );
    expect(sql.takeLosses()).toEqual(["drop database/orders"]);
  });

  test("are kept beside a foreign finalizer, when paused, and with no credentials", async ({
    world,
    provider,
  }) => {
    const names = ["held", "paused", "empty", "locked"];
    await world.api.create(CONFIG.cluster, providerConfig("other", CREDENTIALS));
    await Promise.all([
      givenDatabase(world, "held", {}, { finalizers: [FOREIGN] }),
      givenDatabase(world, "paused"),
      givenDatabase(world, "empty"),
      givenDatabase(world, "locked", { providerConfigRef: { kind: "ClusterProviderConfig", name: "other" } }),
    ]);
    const before = await provider.platform.contents();
    await annotate(world, MANAGED.database, "paused", { [PAUSED]: "true" });
    await world.api.patch(MANAGED.database, "empty", { spec: { managementPolicies: [] } });
    await world.api.patch(CONFIG.cluster, "other", providerConfig("other", { ...CREDENTIALS, name: "lost" }));
    await world.until(MANAGED.database, "locked", reports("not found"));
    await world.until(MANAGED.database, "paused", isPausedNow);
    provider.platform.delay = 200;
    for (const name of names) await world.api.delete(MANAGED.database, name);

    const stuck = "deprovision --abandon --stuck -A --older-than 0s -y";
    await succeeds(world, stuck);
    expect(await orphans(world)).toEqual([]);
    expect(await succeeds(world, `${stuck} --operator crossplane`)).toContain(`finalizer: ${FOREIGN}`);

    // A GitOps tool puts the old policy back on the object that lingers.
    const { metadata } = await world.api.patch(MANAGED.database, "held", {
      spec: { managementPolicies: ["*"] },
    });
    await world.until(MANAGED.database, "held", ({ status }) =>
      status.conditions.some((each) => each.observedGeneration === metadata.generation),
    );
    await world.api.patch(MANAGED.database, "held", { metadata: { finalizers: [] } });
    await provider.settled();
    expect(await orphans(world)).toEqual(names.map((name) => `Database/${name}`).sort());
    expect(await provider.platform.contents()).toEqual(before);
  });

  test("are kept by a provider that has policies off, or is down and comes back", async ({
    world,
    provider,
  }) => {
    await Promise.all([
      givenDatabase(world, "off"),
      givenRole(world, "down"),
      givenDatabase(world, "held", {}, { finalizers: [FOREIGN] }),
    ]);
    const [before, password] = [await provider.platform.contents(), await passwordIn(world, "down")];
    provider.settings.hasManagementPolicies = false;
    await provider.restart();
    expect(await fails(world, "set deletion-policy database/off retain")).toContain(
      "does not accept the policy",
    );
    expect((await svcat(world, "doctor database/off")).stdout).toContain("--enable-management-policies");
    await succeeds(world, "deprovision database/off --abandon -y");
    expect(await fails(world, "adopt off")).toContain("the feature is not enabled");
    expect(await world.api.get(MANAGED.database, "off")).toBeUndefined();

    await provider.stop();
    await world.api.delete(MANAGED.database, "held");
    const result = await hurried(world, "deprovision role/down database/held --abandon --keep-secret -y");
    expect(result, result.stderr).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`${ROLE}/down abandoned`),
    });
    provider.settings.hasManagementPolicies = true;
    await provider.start();
    await world.until(MANAGED.database, "held", isPausedNow);
    expect(await provider.platform.contents()).toEqual(before);
    expect(await passwordIn(world, "down")).toBe(password);
  });

  test("are purged on evidence, and what is gone is never made again", async ({
    world,
    provider: { platform: sql },
  }) => {
    await Promise.all([
      givenDatabase(world, "gone"),
      givenManaged(world, MANAGED.legacyDatabase, "old"),
      givenRole(world, "app"),
      givenRole(world, "owner"),
    ]);
    await passwordIn(world, "app");
    const { stderr } = await svcat(
      world,
      "deprovision database/gone database/old role/app role/owner --abandon -y",
    );
    expect(stderr).toContain('also deletes the Secret of role.postgresql.sql.m.crossplane.io/app, "app"');
    await sql.drop("database/gone");
    expect(await fails(world, "adopt gone")).toContain("no longer exists, and nothing was created");
    expect(await world.api.list(MANAGED.database)).toEqual([]);
    await succeeds(world, "purge orphan gone -y");
    expect(sql.takeLosses()).toEqual([]);

    await world.untilGone("secret", "app");
    expect((await svcat(world, "adopt app --dry-run")).stderr).toMatch(
      /a password\s+that only it held is replaced/,
    );

    await sql.makeIndispensable("owner");
    sql.delay = 40;
    expect(await fails(world, "purge orphan old app owner -y")).toContain(
      "refuses to delete role.postgresql.sql.m.crossplane.io/owner",
    );
    const calledOff = await svcat(
      world,
      `deprovision role/${(await world.api.list(MANAGED.role))[0].metadata.name} --abandon -y`,
    );
    expect(calledOff).toMatchObject({ code: 0, stderr: expect.stringContaining("its service may be gone") });
    expect(sql.takeLosses().sort()).toEqual(["drop database/old", "drop role/app", "drop role/owner"]);
    expect(Object.keys(await sql.contents())).toEqual(["role/owner"]);
    expect(await orphans(world)).toEqual([expect.stringMatching(/^Role/)]);
  });

  test("that share an external name are one service", async ({ world, provider }) => {
    const annotations = { [EXTERNAL_NAME]: "orders" };
    await givenDatabase(world, "orders");
    await givenDatabase(world, "twin", {}, { annotations });
    expect(await refuses(world, "deprovision database/orders")).toContain(`also held by ${DATABASE}/twin`);
    await succeeds(world, "deprovision database/twin --abandon -y");
    expect(await refuses(world, "purge orphan twin -y")).toContain("the service is in use");
    await succeeds(world, "forget orphan twin -y");

    await givenManaged(world, MANAGED.legacyDatabase, "legacy", {}, { annotations });
    expect(await refuses(world, "deprovision database/orders")).toContain(
      `also held by ${LEGACY_DATABASE}/legacy`,
    );
    await succeeds(world, "deprovision database/legacy --abandon -y");
    expect(await refuses(world, "purge orphan legacy -y")).toContain(`also held by ${DATABASE}/orders`);
    expect(Object.keys(await provider.platform.contents())).toEqual(["database/orders"]);
  });
});
