import { expect } from "vitest";
import { MYSQL_BASIC_ID, MYSQL_ID, MYSQL_PREMIUM_ID } from "../../../sandbox/broker/catalog.ts";
import { test } from "../../support/world.ts";
import { annotate, DEFAULT, otherCatalog, quietly, refused, rowsOf, versions } from "./support.ts";

test("set stores each setting under its published key, and --clear removes it", async ({ world }) => {
  const broker = await world.registerBroker();
  const transforms = world.file("transforms.yaml", "- renameKey: {from: db-name, to: database}\n");
  const args = `set class acme-mysql --type sql --alias acme-mysql,db --provision-params '{"location": "eastus"}' --bind-params 'role: reader' --secret-transform @${transforms}`;
  expect(await quietly(world, args)).toBe(
    [
      "class/acme-mysql configured cluster-wide",
      "  type: (not set) -> sql",
      "  aliases: (not set) -> acme-mysql, db",
      '  provision parameters: (not set) -> {"location":"eastus"}',
      '  bind parameters: (not set) -> {"role":"reader"}',
      '  secret transforms: (not set) -> [{"renameKey":{"from":"db-name","to":"database"}}]',
      "",
    ].join("\n"),
  );
  const stored = await world.api.get("clusterClass", MYSQL_ID);
  expect(stored.spec.defaultProvisionParameters).toEqual({ location: "eastus" });
  expect(stored.metadata.annotations).toEqual({
    "kubectl-svcat/service-type": "sql",
    "kubectl-svcat/aliases": "acme-mysql,db",
    "kubectl-svcat/default-bind-parameters": '{"role":"reader"}',
    "kubectl-svcat/default-secret-transforms": '[{"renameKey":{"from":"db-name","to":"database"}}]',
  });
  expect(await quietly(world, args)).toBe("class/acme-mysql unchanged\n");

  broker.setCatalog(({ services: [mysql] }) => {
    mysql.name = "acme-mysql8";
  });
  await world.relist();
  expect(await quietly(world, "describe class acme-mysql")).toMatch(
    /^Name: +acme-mysql8\n.*Default bind parameters:\n {2}role: reader\n/s,
  );
  expect(await quietly(world, "set class db --alias more")).toContain("-> acme-mysql, db, more");
  expect(await quietly(world, "set class db --clear alias,type --alias sql")).toMatch(
    /sql -> \(not set\)\n.*-> sql\n/,
  );
  await quietly(world, "set plan sql/basic --suggested --alias small");
  expect(await quietly(world, "set class sql --default")).toContain(
    "plan/acme-mysql8/basic configured cluster-wide\n  default: false -> true",
  );
  await quietly(world, "set plan sql/small --clear all");
  await quietly(world, "set class sql --clear all");
  for (const object of [
    await world.api.get("clusterClass", MYSQL_ID),
    await world.api.get("clusterPlan", MYSQL_BASIC_ID),
  ]) {
    expect([object.metadata.annotations, object.spec.defaultProvisionParameters]).toEqual([
      undefined,
      undefined,
    ]);
  }
});

test("a setting that cannot be right changes nothing", async ({ world }) => {
  await world.registerBroker();
  const before = await versions(world);
  const cases = [
    ["set class acme-mysql", 2, "nothing to set"],
    ["set class acme-mysql --type=", 2, "--clear type"],
    ["set class acme-mysql --clear colour", 2, "provision-params"],
    ["set class acme-mysql --provision-params '{\"a\":'", 2, "--provision-params"],
    ["set class acme-mysql --secret-transform '{\"rename\": {}}'", 2, "renameKey"],
    ["set class acme-mysql --alias acme-redis", 1, "would name both"],
    ["set class acme-mysql --default", 1, "2 plans and no default"],
    ["set plan acme-mysql/basic --provision-params 'location: mars'", 1, "eastus"],
  ];
  const errors = await Promise.all(cases.map(([args, code]) => refused(world, args, code)));
  for (const [at, [, , words]] of cases.entries()) expect(errors[at]).toContain(words);
  expect(
    await quietly(
      world,
      "set plan acme-mysql/basic --provision-params 'location: mars' --validate=false --dry-run",
    ),
  ).toContain("configured cluster-wide (dry run)");
  expect(await versions(world)).toEqual(before);
});

test("a setting that someone else changes meanwhile is not overwritten", async ({ world }) => {
  await world.registerBroker();
  const proxy = await world.proxy();
  proxy.intercept(async ({ isWrite }) => {
    if (isWrite) await annotate(world, "clusterClass", MYSQL_ID, { "kubectl-svcat/aliases": "theirs" });
  });
  expect(await refused(world, "set class acme-mysql --alias ours", 1, proxy)).toContain(
    "someone else changed",
  );
  expect(await quietly(world, "set class theirs --type sql", proxy)).toContain("configured");
});

test("copies can be provisioned, and outlive a relist", async ({ world }) => {
  const broker = await world.registerBroker();
  const createPlan =
    "create plan safe --from acme-mysql/basic --scope cluster --provision-params 'backup: true'";
  expect(await quietly(world, `${createPlan} --default`)).toContain(
    "plan/acme-mysql/safe created cluster-wide\n",
  );
  expect(await quietly(world, createPlan)).toBe("plan/acme-mysql/safe unchanged\n");
  expect(await refused(world, createPlan.replace("true", "false"))).toContain(
    '{"backup":true} -> {"backup":false}',
  );
  const createClass = "create class west -f acme-mysql --scope cluster --provision-params 'location: westus'";
  expect(JSON.parse(await quietly(world, `${createClass} -o json`)).metadata.uid).toBeDefined();
  expect(await quietly(world, createClass)).not.toContain("created");
  await world.relist();

  expect(rowsOf(await quietly(world, "get plans -c west"))).toMatchObject(
    ["basic", "premium", "safe"].map((NAME) => ({
      NAME,
      ORIGIN: "user-defined",
      TYPE: "mysql",
      DEFAULT: "",
    })),
  );
  expect(await world.svcat("provision db --class west --plan safe --wait")).toMatchObject({ code: 0 });
  const [{ body }] = await broker.expectCalls("provision");
  expect(body).toMatchObject({
    service_id: MYSQL_ID,
    plan_id: MYSQL_BASIC_ID,
    parameters: { location: "westus", backup: true },
  });
});

test("a copy that the controller would delete, or that would clash, is refused", async ({ world }) => {
  await world.registerBroker();
  await world.registerBroker({
    name: "local",
    scope: "namespace",
    catalog: otherCatalog("local", "my-mysql"),
  });
  const before = await versions(world);
  expect(await refused(world, "create class copy --from acme-mysql")).toContain("--scope cluster");
  expect(await refused(world, "create plan copy --from my-mysql/basic")).toContain(
    "deletes a copy in a namespace",
  );
  expect(await refused(world, "create class acme-redis --from acme-mysql --scope cluster")).toContain(
    "already exists",
  );
  expect(await refused(world, "create class My_Copy --from acme-mysql --scope cluster", 2)).toContain(
    "not a valid",
  );
  expect(
    await quietly(world, "create class copy --from acme-mysql --scope cluster --dry-run=server"),
  ).toContain("class/copy created cluster-wide (server dry run)");
  expect(await versions(world)).toEqual(before);
});

test("doctor notes harmless drift, and fails on a catalog that misleads", async ({ world }) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db", { plan: "premium" });
  await quietly(world, "create plan big --from acme-mysql/premium --scope cluster");
  broker.setCatalog(({ services: [mysql] }) => {
    mysql.name = "acme-mysql8";
    mysql.plans.pop();
  });
  await world.relist();
  const drifted = await world.svcat("doctor");
  expect(drifted.code).toBe(0);
  expect(drifted.stdout).toContain("a copy of a plan that the broker no longer offers");
  expect(await refused(world, "provision new --class acme-mysql")).toContain('Did you mean "acme-mysql8"?');
  expect(drifted.stdout).toMatch(/still called "acme-mysql".*--alias acme-mysql/s);
  expect(drifted.stdout).toContain(`still used by 1 instance (${world.namespace}/db)`);

  await annotate(world, "clusterPlan", MYSQL_PREMIUM_ID, { [DEFAULT]: "true" });
  await annotate(world, "clusterClass", MYSQL_ID, {
    "kubectl-svcat/aliases": "acme-redis",
    "kubectl-svcat/default-bind-parameters": "{oops",
  });
  const { code, stdout } = await world.svcat("doctor");
  expect(code).toBe(1);
  for (const words of [
    "withdrawn and is skipped",
    "also the name of class acme-redis",
    "is not a JSON object",
  ]) {
    expect(stdout).toContain(words);
  }

  await quietly(world, "unset default-plan acme-mysql8/premium");
  expect(
    await quietly(world, "set class acme-mysql8 --clear alias,bind-params --alias acme-mysql"),
  ).toContain("(damaged) -> (not set)");
  expect(await world.svcat("doctor")).toMatchObject({
    code: 0,
    stdout: expect.not.stringContaining("still called"),
  });
});
