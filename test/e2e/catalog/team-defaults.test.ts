import { expect } from "vitest";
import { MYSQL_BASIC_ID, MYSQL_PREMIUM_ID } from "../../../sandbox/broker/catalog.ts";
import { applyRoles, developerIn, userIn } from "../../support/roles.ts";
import { eventually, test } from "../../support/world.ts";
import { defaults, otherCatalog, quietly, refused, rowsOf, versions } from "./support.ts";

test("a team's default is a cluster plan of its choice, with parameters on top of the plan's", {
  tags: ["long"],
}, async ({ world }) => {
  const broker = await world.registerBroker();
  await quietly(world, "set default-plan acme-mysql/basic");
  await quietly(world, ["set", "plan", "premium", "--provision-params", "{location: eastus, backup: true}"]);
  await applyRoles(world);
  const developer = await userIn(world, "dev", developerIn(world.namespace));
  const before = await versions(world);
  for (const line of [
    "set default-plan acme-mysql/premium",
    `set class acme-mysql --alias sql --provision-params '{"location":"westus"}' --bind-params '{"role":"reader"}'`,
  ])
    expect(await developer(`${line} --scope namespace`)).toMatchObject({ code: 0, stderr: "" });
  expect(await versions(world)).toEqual(before);

  expect((await developer("provision db --class sql --wait")).stderr).toContain(
    `in namespace ${world.namespace}`,
  );
  await developer("bind db --wait");
  expect((await broker.expectCalls("provision", "bind")).map(({ body }) => body)).toMatchObject([
    { plan_id: MYSQL_PREMIUM_ID, parameters: { location: "westus", backup: true } },
    { parameters: { role: "reader" } },
  ]);
  const chosenIn = async (namespace) =>
    rowsOf(await quietly(world, `get type mysql -n ${namespace}`))[0].PLAN;
  expect(await chosenIn(await world.newNamespace())).toBe("acme-mysql/basic");

  // A namespace has one default of a type, whether it is marked on its own broker's plan or stored for the team.
  await world.registerBroker({ name: "own", scope: "namespace", catalog: otherCatalog("own", "own-mysql") });
  expect(await quietly(world, "set default-plan own-mysql/basic")).toContain(
    "acme-mysql/premium is no longer",
  );
  expect(await quietly(world, "set default-plan acme-mysql/premium --scope namespace")).toContain(
    "own-mysql/basic is no longer",
  );
  expect([await defaults(world, "plan"), await defaults(world)]).toEqual([[], [MYSQL_BASIC_ID]]);
  await quietly(world, "unset default-plan --type mysql --scope namespace");
  expect(await chosenIn(world.namespace)).toBe("acme-mysql/basic");

  const stdin =
    "{apiVersion: kubectl-svcat/v1, kind: CatalogDefaults, classes: [{name: acme-redis, type: cache}]}";
  expect((await world.svcat("set defaults -f - --prune", { stdin })).stderr).toContain(
    "leaves type mysql with",
  );
  expect(JSON.parse(await quietly(world, "get defaults -o json")).classes).toMatchObject([
    { name: "acme-mysql", namespace: world.namespace, aliases: ["sql"] },
    { name: "acme-redis", type: "cache" },
  ]);
  expect(await defaults(world)).toEqual([]);

  await world.api.patch("configMap", "svcat-defaults", { data: { "service-catalog.yaml": "classes: [" } });
  expect(await refused(world, "provision x --plan acme-mysql/basic")).toContain("ConfigMap svcat-defaults");
  for (const line of ["doctor", "doctor -A"]) {
    const { code, stdout } = await world.svcat(line);
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(
        /^PROBLEM: service-catalog.yaml of .* is not valid YAML.*kubectl edit.*1 problem/s,
      ),
    ]);
  }
  const utf16 = Buffer.from("\ufeffclasses: []", "utf16le").toString("base64");
  await world.api.patch("configMap", "svcat-defaults", {
    data: null,
    binaryData: { "service-catalog.yaml": utf16 },
  });
  expect(await refused(world, "provision x --plan acme-mysql/basic")).toContain("is not UTF-8 text");
});

test("two who set a team's default at once leave one, and neither loses another setting", async ({
  world,
}) => {
  await world.registerBroker();
  const proxy = await world.proxy();
  proxy.intercept(async ({ isWrite }) => {
    if (!isWrite) return;
    proxy.intercept();
    await quietly(world, "set plan acme-mysql/basic --default --alias small --scope namespace");
  });
  expect(await quietly(world, "set default-plan acme-mysql/premium --scope namespace", proxy)).toContain(
    "basic is no longer",
  );
  expect(JSON.parse(await quietly(world, "get defaults -o json")).classes[0].plans).toEqual([
    { name: "basic", aliases: ["small"] },
    { name: "premium", default: true },
  ]);
});

test("the team's defaults and discovery cost no round trip of their own", async ({ world }) => {
  await world.registerBroker();
  const proxy = await world.proxy();
  const wanted = ["apis", "svcat-defaults", "clusterserviceclasses", "clusterserviceplans"];
  const isAsked = (last) => proxy.requests.some(({ path }) => path.endsWith(`/${last}`));
  proxy.intercept(() =>
    eventually("all to be asked at once", () => wanted.every(isAsked), 5000).then(() => undefined),
  );
  expect(await quietly(world, "marketplace", proxy)).toContain("acme-mysql");
  expect(proxy.requests.filter(({ path }) => /sap\.com|rabbitmq|svcat-catalog/.test(path))).toEqual([]);
});
