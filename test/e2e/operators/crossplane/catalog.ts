import { dirname } from "node:path";
import { describe, expect } from "vitest";
import { CORE, PLATFORM } from "../../../../sandbox/operators/crossplane/kinds.ts";
import { definitionName } from "../../../../sandbox/operators/crossplane/platform.ts";
import { condaTool } from "../../../../sandbox/tools.ts";
import { readersEnvironment } from "../../../support/manual.ts";
import { isUp, refuses, succeeds, svcat } from "../support.ts";
import { passwordIn, test } from "./fixture.ts";

const CLASS = definitionName(PLATFORM.database);
/** The sandbox has Service Catalog too. */
const on = (line: string) => `${line} --operator crossplane`;

describe("the catalog", () => {
  test("is browsed, given defaults, and provisioned from", async ({ world, provider, core: _ }) => {
    const defaultOf = async (kind) =>
      (await world.api.get(CORE.definition, definitionName(kind))).spec.defaultCompositionRef?.name;
    expect((await svcat(world, "marketplace")).stderr).toContain("--operator crossplane");
    expect(await succeeds(world, on("marketplace"))).toMatch(new RegExp(`${CLASS}.*standard.*strict`, "s"));
    expect(await succeeds(world, on("describe plan AppDatabase/strict"))).toMatch(
      /connectionLimit.*How many clients/,
    );

    await succeeds(world, on("set class teamdatabase --type postgres"));
    await succeeds(world, on("set default-plan teamdatabase/team"));
    const moved = await succeeds(world, on("set default-plan appdatabase/strict --type postgres"));
    expect(moved.match(/standard|\/team\b/g)?.sort()).toEqual(["/team", "standard"]);
    // With none, Crossplane would pick at random.
    expect([await defaultOf(PLATFORM.database), await defaultOf(PLATFORM.legacy)]).toEqual([
      "strict",
      "team",
    ]);
    expect(await succeeds(world, on("get types"))).toMatch(/postgres .*strict/);
    const defaults = world.file("defaults.yaml", await succeeds(world, on("get defaults")));
    expect(await succeeds(world, on(`set defaults -f ${defaults}`))).not.toContain("configured");

    const provision = (name, flags) => on(`provision ${name} -p databaseName=${name} ${flags}`);
    expect(await refuses(world, on("provision db --type postgres"))).toContain("databaseName");
    expect(await refuses(world, provision("db", "--type postgres -p connectionLimit=0"))).toContain(">= 1");
    expect(await refuses(world, provision("db", "--type postgres -p conectionLimit=5"))).toContain(
      "connectionLimit",
    );
    const line = provision("db", "--type postgres -p connectionLimit=5 -p adminPassword=hunter2 --wait");
    const created = await svcat(world, line);
    expect([created.code, created.stderr]).toEqual([
      0,
      expect.stringMatching(/adminPassword is secret.*\n.*a field that names a Secret/),
    ]);
    expect(await succeeds(world, line)).toContain("unchanged");
    for (const flags of ["", "--update --dry-run"]) {
      const { stdout, stderr } = await svcat(world, `${line.replace("hunter2 --wait", "hunter3")} ${flags}`);
      expect(stdout + stderr).toMatch(/adminPassword.*<secret>/);
      expect(stdout + stderr).not.toContain("hunter");
    }
    for (const each of [line, on("update instance db")])
      expect(await refuses(world, `${each} --secret more[json]`, 2)).toMatch(
        /no parameters from a Secret.*a field that names a Secret/,
      );
    await succeeds(world, on("update instance db -p connectionLimit=7"));
    expect((await world.api.get(PLATFORM.database, "db")).spec).toMatchObject({
      connectionLimit: 7,
      crossplane: { compositionRef: { name: "strict" } },
    });
    expect(await refuses(world, on("update instance db --plan standard"))).toContain("plan");

    expect(await succeeds(world, provision("team", "--class teamdatabase --deletion-policy retain"))).toMatch(
      /database\.postgresql.* set to retain/,
    );
    expect(await succeeds(world, "describe resource teamdatabase/team")).toMatch(
      /Class: +xteamdatabases.*Plan: +team.*keeps 1 of 1/s,
    );

    await succeeds(world, on("set default-plan appdatabase/standard --scope namespace"));
    expect(await succeeds(world, provision("x", "--class appdatabase --dry-run -o yaml"))).toContain(
      "name: standard",
    );
    expect(await defaultOf(PLATFORM.database)).toBe("strict");
    await succeeds(world, on("unset default-plan appdatabase --scope cluster"));
    expect(await defaultOf(PLATFORM.database)).toBeUndefined();

    // Only its name says that it is secret.
    const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";
    await world.api.patch(CORE.definition, CLASS, [
      { op: "add", path: `${spec}/properties/apiSecret`, value: { type: "string" } },
      { op: "add", path: `${spec}/required/-`, value: "apiSecret" },
    ]);
    const terminal = world.terminal(on("provision asked -p adminPassword=hunter4 --wait"));
    await terminal.waitFor(`${CLASS}/strict`);
    terminal.type("strict");
    await terminal.waitFor(/strict\n.*\/strict.*\n\s*\n/);
    terminal.type("\r");
    await terminal.waitFor("states no price");
    terminal.type("y\r");
    await terminal.waitFor("databaseName (Its name in PostgreSQL");
    terminal.type("asked\r");
    await terminal.waitFor("apiSecret");
    terminal.type("hunter5\r");
    const { code, output } = await terminal.result;
    expect(code, output).toBe(0);
    expect(output).not.toContain("hunter");
    expect(output).toContain("adminPassword, apiSecret are secret, but given inline");
    expect(await world.api.get(PLATFORM.database, "asked")).toMatchObject({
      metadata: { annotations: { "kubectl-svcat/secret-parameters": '["/adminPassword","/apiSecret"]' } },
      spec: { adminPassword: "hunter4", apiSecret: "hunter5" },
    });
    expect(await succeeds(world, "describe resource appdatabase/asked")).not.toContain("hunter");
    await world.api.patch(CORE.definition, CLASS, [{ op: "remove", path: `${spec}/required/1` }]);
    expect(Object.keys(await provider.platform.contents()).sort()).toEqual([
      "database/asked",
      "database/db",
      "database/team",
    ]);

    await succeeds(world, "deprovision appdatabase/db --abandon -y");
    const records = await succeeds(world, "get orphans -o json");
    expect(records).toContain('"connectionLimit": 7');
    expect(records).not.toContain("hunter");
    expect(await refuses(world, "adopt db -y")).toContain("lacks the secret parameter adminPassword");
  });

  test("installs the chart that asks for mysql, and an upgrade keeps its plan", async ({
    world,
    provider,
    core: _,
  }) => {
    const helm = await condaTool("helm", "kubernetes-helm=3.19.0");
    const env = readersEnvironment(world);
    const header = (kind, name) =>
      `apiVersion: servicecatalog.k8s.io/v1beta1\nkind: Service${kind}\nmetadata: {name: ${name}}\n`;
    const binding = (name) => `${header("Binding", name)}spec: {instanceRef: {name: db}}\n`;
    const chart = dirname(world.file("shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"));
    world.file(
      "shop/templates/db.yaml",
      `${header("Instance", "db")}spec: {serviceType: mysql, parameters: {storageGB: {{ .Values.size }} }}`,
    );
    world.file("shop/templates/app.yaml", binding("app"));
    const upgrade = (size) => {
      const told = ["resolve", "--context=sandbox", `--namespace=${world.namespace}`].map(
        (word) => `--post-renderer-args=${word}`,
      );
      return world.run(
        helm,
        [
          "upgrade",
          "--install",
          "shop",
          chart,
          `--set=size=${size}`,
          "--post-renderer=kubectl-svcat",
          ...told,
        ],
        { env },
      );
    };

    await succeeds(world, [
      "set",
      "class",
      "appdatabase",
      "--type=mysql",
      "--provision-params=databaseName: shop",
      "--operator=crossplane",
    ]);
    const installed = await upgrade(10);
    expect(installed.code, installed.stderr).toBe(0);
    await world.until(PLATFORM.database, "db", isUp);
    expect(await provider.platform.logsIn("shop", await passwordIn(world, "app"))).toBe(true);
    const before = await provider.platform.contents();

    await succeeds(world, on("set default-plan appdatabase/strict"));
    await succeeds(world, on("set class appdatabase --clear provision-params"));
    const upgraded = await upgrade(20);
    expect(upgraded.code, upgraded.stderr).toBe(0);
    await succeeds(world, "wait appdatabase/db");
    expect((await world.api.get(PLATFORM.database, "db")).spec).toMatchObject({
      databaseName: "shop",
      storageGB: 20,
      crossplane: { compositionRef: { name: "standard" } },
    });
    expect(await provider.platform.contents()).toEqual(before);
    expect((await world.run(helm, "get manifest shop", { env })).stdout).not.toMatch(
      /resourceRefs|ServiceBinding/,
    );

    // Whoever may not see Crossplane's side must not be given another operator's object in silence.
    await world.registerBroker();
    const named = `${header("Instance", "db")}spec: {clusterServiceClassExternalName: acme-mysql, clusterServicePlanExternalName: basic}`;
    const proxy = await world.proxy();
    const resolveWithout = (hidden) => {
      proxy.intercept(({ path }) => (hidden.test(path) ? { status: 403 } : undefined));
      return svcat(world, `resolve -f ${world.file("named.yaml", named)}`, { kubeconfig: proxy.kubeconfig });
    };
    expect(await resolveWithout(/compositeresourcedefinitions/)).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringContaining("the right to list its definitions"),
    });
    expect(await resolveWithout(/compositeresourcedefinitions|appdatabases/)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("kind: ServiceInstance"),
      stderr: expect.stringContaining("you may not read all instances of Crossplane"),
    });

    expect(await refuses(world, `resolve -f ${world.file("late.yaml", binding("late"))}`)).toContain(
      "not among these manifests",
    );
  });
});
