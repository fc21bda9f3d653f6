import { describe, expect } from "vitest";
import { cells, ledgerRecords, stick } from "../support/trouble.ts";
import { test } from "../support/world.ts";

describe("get and describe", () => {
  test("show today's names, however the instance was created, and IDs only under -o wide", async ({
    world,
  }) => {
    const broker = await world.registerBroker();
    const db = await world.givenInstance("db", { plan: "premium", parameters: { tier: "gold" } });
    const { clusterServiceClassRef: classRef, clusterServicePlanRef: planRef } = db.spec;
    const spec = {
      clusterServiceClassExternalName: undefined,
      clusterServicePlanExternalName: undefined,
      clusterServiceClassName: classRef.name,
      clusterServicePlanName: planRef.name,
    };
    await world.givenInstance("by-id", { spec, labels: { app: "shop" } });
    await world.givenInstance("cache", { class: "acme-redis" });
    await world.givenBinding("app", "db");
    broker.setCatalog((catalog) => {
      catalog.services[0].name = "cloud-mysql";
    });
    await world.relist();

    const [table, wide, filtered, selected, json, described] = await Promise.all(
      [
        "get instances",
        "get instance db -o wide",
        "get inst --class cloud-mysql --plan premium -o name",
        "get instances -A -l app=shop -o name",
        "get instances -o json",
        "describe instance/db",
      ].map((line) => world.svcat(line)),
    );
    expect(table).toMatchObject({ code: 0, stderr: "" });
    expect(cells(table.stdout)).toEqual([
      ["NAME", "NAMESPACE", "CLASS", "PLAN", "STATUS"],
      ["by-id", world.namespace, "cloud-mysql", "premium", "Ready"],
      ["cache", world.namespace, "acme-redis", "basic", "Ready"],
      ["db", world.namespace, "cloud-mysql", "premium", "Ready"],
    ]);
    expect(cells(wide.stdout)[1].slice(6)).toEqual([db.spec.externalID, "delete", "mysql", "99 USD/month"]);
    expect(filtered.stdout).toBe("instance/by-id\ninstance/db\n");
    expect(selected.stdout).toBe("instance/by-id\n");
    expect(JSON.parse(json.stdout).items.map(({ metadata }) => metadata.name)).toEqual([
      "by-id",
      "cache",
      "db",
    ]);
    expect(described.stdout).toMatch(
      /Class: +cloud-mysql\n.*Class was called: +acme-mysql\n.*tier: gold.*binding\/app +Ready/s,
    );
  });

  test("name many classes and plans without downloading the whole catalog", { tags: ["long"] }, async ({
    world,
  }) => {
    const services = Array.from({ length: 8 }, (_, n) => ({
      id: n === 0 ? "Needs_Escaping" : `class-${n}`,
      name: `sql${n}`,
      description: "A database",
      bindable: true,
      plans: [
        {
          id: `Plan/${n}`,
          name: `size${n}`,
          description: "A size",
          metadata: { costs: [{ amount: { usd: n }, unit: "MONTHLY" }] },
        },
      ],
    }));
    const broker = await world.registerBroker({ catalog: { services } });
    await Promise.all(
      services.map((_, n) => world.givenInstance(`db${n}`, { class: `sql${n}`, plan: `size${n}` })),
    );
    broker.setCatalog((catalog) => {
      for (const service of catalog.services) service.name += "-new";
    });
    await world.relist();
    const proxy = await world.proxy();

    const catalogReads = () =>
      proxy.requests
        .splice(0)
        .filter(({ path }) => /clusterservice(classes|plans)$/.test(path))
        .map(({ query, headers }) =>
          !query.has("labelSelector")
            ? "unselected"
            : headers.accept.includes("as=Table")
              ? "names"
              : "objects",
        );
    const listed = async (flags = "") =>
      cells((await world.svcat(`get instances --no-headers ${flags}`, proxy)).stdout);
    const names = services.map((_, n) => [`sql${n}-new`, `size${n}`]);

    expect((await listed()).map((row) => row.slice(2, 4))).toEqual(names);
    expect(catalogReads()).toEqual(["names", "names"]);
    expect((await listed("-o wide")).map((row) => row.at(-1))).toEqual(
      services.map((_, n) => `${n} USD/month`),
    );
    expect(catalogReads()).toEqual(["objects", "objects"]);
    expect(await listed("-o name")).toHaveLength(8);
    expect(catalogReads()).toEqual([]);
    // Across namespaces, the names are on their way before the list has ended.
    expect((await listed("-A")).map((row) => row.slice(2, 4))).toEqual(names);
    expect(catalogReads()).toEqual(["unselected", "unselected"]);

    const noColumn = { columnDefinitions: [{ name: "Name" }, { name: "Age" }], rows: [] };
    for (const answer of [{ status: 406 }, { status: 200, body: noColumn }]) {
      proxy.intercept(({ headers }) => (headers.accept.includes("as=Table") ? answer : undefined));
      for (const flags of ["", "-A"])
        expect((await listed(flags)).map((row) => row.slice(2, 4))).toEqual(names);
    }

    proxy.requests.length = 0;
    const all = services.map((_, n) => `db${n}`).join(" ");
    expect((await world.svcat(`deprovision ${all} --abandon -y`, proxy)).code).toBe(0);
    expect((await ledgerRecords(world)).map(({ planName, costs }) => [planName, costs[0].amount])).toEqual(
      services.map((_, n) => [`size${n}`, n]),
    );
    expect(proxy.requests.filter(({ path }) => path.includes("clusterserviceplans"))).toHaveLength(1);
  });

  test("cover a namespaced broker, and make a pending deletion impossible to miss", async ({ world }) => {
    const broker = await world.registerBroker({ scope: "namespace" });
    await world.registerBroker();
    await world.givenInstance("db", { scope: "namespace" });
    await stick(world, broker, "instance", "db");

    const [instances, described, brokers, ambiguous, one] = await Promise.all(
      [
        "get instances",
        "describe instance db",
        "get brokers -o json",
        "describe broker acme",
        "get broker acme --scope namespace -o json",
      ].map((line) => world.svcat(line)),
    );
    expect(cells(instances.stdout)[1].slice(2)).toEqual([
      "acme-mysql",
      "basic",
      expect.stringMatching(/^SCHEDULED FOR DELETION \(\d+s, DeprovisionCallFailed\)$/),
    ]);
    expect(described.stdout).toMatch(/PROBLEM: broker acme refuses or is down.*disk on fire/s);
    expect(JSON.parse(brokers.stdout).map(({ kind }) => kind)).toEqual([
      "ClusterServiceBroker",
      "ServiceBroker",
    ]);
    expect(ambiguous).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(/--scope cluster\n.*--scope namespace/s),
    });
    expect(JSON.parse(one.stdout).kind).toBe("ServiceBroker");
  });

  test("show a Secret's values only under --show-secrets, in a form that a shell reads back", async ({
    world,
  }) => {
    await world.registerBroker();
    await world.givenInstance("db");
    await world.givenBinding("app", "db");
    const password = "it's $(a) `test`\n\"\u001b[2J";
    await world.api.patch("secret", "app", { stringData: { password } });

    const [hidden, shown, env, json, unasked] = await Promise.all(
      [
        "describe binding app -v 9",
        "describe binding app --show-secrets",
        "get binding app --show-secrets -o env",
        "get binding app --show-secrets -o json",
        "get binding app -o env",
      ].map((line) => world.svcat(line)),
    );
    expect(hidden.stdout).toMatch(/password: +22 bytes/);
    expect(hidden.stdout + hidden.stderr).not.toMatch(new RegExp(`it's|${btoa(password).slice(0, 12)}`));
    expect(shown.stdout).toContain("it's $(a)");
    expect(shown.stdout + env.stdout + json.stdout).not.toContain("\u001b");
    expect((await world.run("sh", ["-c", `${env.stdout}printf %s "$password/$db_name"`])).stdout).toBe(
      `${password}/app`,
    );
    expect(JSON.parse(json.stdout).password).toBe(password);
    expect(unasked).toMatchObject({ code: 2, stdout: "" });
  });

  test("show a user what they may see, and warn about the rest", async ({ world }) => {
    await world.registerBroker();
    await world.givenInstance("db");
    const kubeconfig = await world.userWith([
      { resources: ["serviceinstances"], verbs: ["get", "list"], namespace: world.namespace },
    ]);

    const [listed, described, refused] = await Promise.all(
      ["get instances", "describe instance db", "get bindings"].map((line) =>
        world.svcat(line, { kubeconfig }),
      ),
    );
    expect(listed).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/^warning: you may not read the catalog[^\n]*\n$/),
    });
    expect(cells(listed.stdout)[1].slice(2)).toEqual(["acme-mysql", "basic", "Ready"]);
    expect(described).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("you may not list its bindings"),
    });
    expect(described.stdout).not.toContain("PROBLEM");
    expect(refused).toMatchObject({
      code: 1,
      stdout: "",
      stderr: expect.stringMatching(/forbidden.*auth can-i/s),
    });
  });

  test("answer an unknown name with near matches, and an empty list with a notice", async ({ world }) => {
    await world.registerBroker();
    await world.givenInstance("orders");
    expect(await world.svcat("get instance order")).toEqual({
      code: 1,
      stdout: "",
      stderr: `error: instance "order" not found in namespace "${world.namespace}"\nDid you mean "orders"?\n`,
    });
    expect(await world.svcat("get instance order --ignore-not-found")).toEqual({
      code: 0,
      stdout: "",
      stderr: "",
    });
    expect(await world.svcat("get bindings")).toEqual({
      code: 0,
      stdout: "",
      stderr: `No bindings found in namespace ${world.namespace}.\n`,
    });
  });

  test("-w prints each change until it is interrupted", async ({ world }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    const watch = world.start("get instances -w");
    await watch.waitFor(/db .*Ready/s);
    await world.givenInstance("cache", { class: "acme-redis" });
    await watch.waitFor(/cache .*acme-redis .*Ready/s);
    await world.api.delete("instance", "db");
    await watch.waitFor(/db .*SCHEDULED FOR DELETION.*db .*Deleted/s);
    watch.kill("SIGINT");
    const { code, stdout } = await watch.result;
    expect([code, stdout.match(/^NAME/gm)?.length]).toEqual([130, 1]);
    await broker.expectCalls("deprovision");
  });
});
