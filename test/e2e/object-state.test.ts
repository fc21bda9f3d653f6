import { describe, expect } from "vitest";
import { cells, ledgerRecords, stick } from "../support/trouble.ts";
import { eventually, hasReason, isFailed, test, type World } from "../support/world.ts";

/** Runs the command that is printed under this sentence. */
function follow(world: World, text: string, sentence: string, flags = "") {
  const lines = text.slice(text.indexOf(sentence)).split("\n");
  expect(lines[1], text).toMatch(/^ +svcat /);
  return world.svcat(`${lines[1].replace(/^ +svcat /, "")} ${flags}`);
}

describe("the plan in force", () => {
  test("is shown, priced and recorded after the broker refuses another", async ({ world }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    await world.givenInstance("twin");
    broker.answer({ update: { status: 400, description: "no room" } });
    const update = await world.svcat("update instance db --plan premium --wait");
    expect([update.code, update.stderr]).toEqual([
      1,
      expect.stringContaining("  acme answered 400: no room\n"),
    ]);
    expect(update.stderr).toContain("Plan basic is still in force, not premium");
    await broker.expectCalls("update");

    const [, db, twin] = cells((await world.svcat("get instances -o wide")).stdout);
    expect(db.slice(3, 5)).toEqual(["basic", "Failed (UpdateInstanceCallFailed), plan premium requested"]);
    expect(db.at(-1)).toBe(twin.at(-1));
    expect(cells((await world.svcat("get instances --plan basic")).stdout)).toHaveLength(3);
    const { stdout } = await world.svcat("describe instance db");
    expect(stdout).toMatch(/Plan: +basic\n *Requested plan: +premium \(not in force\)/);
    expect(stdout.match(/no room/g)).toHaveLength(1);

    expect(await world.svcat("deprovision db twin --abandon -y")).toMatchObject({ code: 0 });
    const [ofDb, ofTwin] = await ledgerRecords(world);
    expect([ofDb.planName, ofDb.ids.plan_id, ofDb.costs]).toEqual([
      "basic",
      ofTwin.ids.plan_id,
      ofTwin.costs,
    ]);
  });

  test.for([
    [400, "cluster"],
    [422, "cluster"],
    [400, "namespace"],
  ])("can be gone back to after a %s from a %s broker", async ([status, scope], { world }) => {
    const broker = await world.registerBroker({ scope });
    await world.givenInstance("db", { scope });
    broker.allow("update");
    broker.answer({ update: status });
    await world.svcat("update instance db --plan premium");
    await world.until("instance", "db", hasReason("UpdateInstanceCallFailed"));

    const { stdout } = await world.svcat("doctor");
    expect(await follow(world, stdout, "Plan basic is still in force, not premium")).toMatchObject({
      code: 0,
    });
    broker.answer({ update: undefined });
    await world.svcat("retry instance/db");
    expect(cells((await world.svcat("get instances")).stdout)[1].slice(3)).toEqual(["basic", "Ready"]);
  });
});

test.for(["after the spec has changed", "between our two writes, which are then cut short"])(
  "going back to a plan survives a slow refusal that arrives %s",
  async (when, { world }) => {
    const broker = await world.registerBroker();
    await world.givenInstance("db");
    broker.allow("update");
    broker.answer({ update: 422 });
    await world.svcat("update instance db --plan premium");
    await world.until("instance", "db", hasReason("UpdateInstanceCallFailed"));
    broker.answer({ update: "hang" });
    await eventually("a call to be out", () => broker.calls.at(-1).status === undefined);

    const isCutShort = when.startsWith("between");
    const proxy = await world.proxy();
    const setsReference = ({ body }) =>
      body?.some?.(({ op, path }) => op === "add" && path.endsWith("PlanRef"));
    proxy.intercept((request) => (isCutShort && setsReference(request) ? { status: 403 } : undefined));
    expect((await world.svcat("update instance db --plan basic", proxy)).code).toBe(isCutShort ? 1 : 0);
    broker.answer({ update: 409 });
    await world.until("instance", "db", ({ status }) => JSON.stringify(status).includes("409"));
    broker.answer({ update: undefined });

    if (isCutShort) {
      const { stdout } = await world.svcat("doctor");
      expect(await follow(world, stdout, "Call it off once more")).toMatchObject({ code: 0 });
    }
    await world.until("instance", "db", hasReason("InstanceUpdatedSuccessfully"));
    expect(cells((await world.svcat("get instances")).stdout)[1].slice(3)).toEqual(["basic", "Ready"]);
  },
);

test("a user who may not call off a failing update is told why it has to wait", async ({ world }) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db");
  broker.allow("update");
  broker.answer({ update: 422 });
  await world.svcat("update instance db --plan premium");
  await world.until("instance", "db", hasReason("UpdateInstanceCallFailed"));
  const resources = ["serviceinstances", "clusterserviceclasses", "clusterserviceplans"];
  const kubeconfig = await world.userWith([
    { apiGroups: ["servicecatalog.k8s.io"], resources, verbs: ["get", "list", "watch", "patch"] },
  ]);
  expect(await world.svcat("update instance db --plan basic", { kubeconfig })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("the right to patch its status"),
  });
});

test("a ready binding whose Secret is gone is a problem until it is bound again", async ({ world }) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db");
  await world.givenBinding("app", "db");
  expect(await world.svcat("set retry-policy binding/app --recreate")).toMatchObject({ code: 0 });
  await world.api.delete("secret", "app");

  const lines = ["doctor", "wait binding/app", "retry binding/app", "bind db --name app --wait"];
  for (const { code, stdout, stderr } of await Promise.all(lines.map((line) => world.svcat(line)))) {
    expect([code, stdout + stderr]).toEqual([
      1,
      expect.stringMatching(
        /its Secret "app" does not exist.*revokes the old.*retry binding\/app .*--recreate/s,
      ),
    ]);
    expect(stdout).not.toContain("is ready");
  }
  // Neither a stored policy nor a dry run revokes credentials that work.
  await world.svcat("retry --all");
  expect((await world.svcat("retry binding/app --recreate --dry-run")).stderr).toMatch(/revoke/);
  await broker.expectCalls();

  expect(await world.svcat("retry binding/app --recreate")).toMatchObject({
    code: 0,
    stdout: "binding/app is ready\n",
  });
  await broker.expectCalls("unbind", "bind");
  expect(await world.api.get("secret", "app")).toBeDefined();
});

test("the last resort takes the objects shown, however young, and no others", async ({ world }) => {
  const broker = await world.registerBroker();
  for (const name of ["one", "two", "bound", "waiting"]) await world.givenInstance(name);
  await world.givenBinding("app", "bound");
  await world.givenBinding("live", "waiting");
  await stick(world, broker, "binding", "app");
  for (const name of ["one", "two"]) await stick(world, broker, "instance", name);
  for (const name of ["bound", "waiting"]) {
    await world.api.delete("instance", name);
    await world.until("instance", name, hasReason("DeprovisionBlockedByExistingCredentials"));
  }
  broker.allow("unbind", "deprovision");

  const { stdout } = await world.svcat("doctor");
  expect(stdout.match(/disk on fire/g)).toHaveLength(1);
  expect(stdout).toContain("Reported: acme answered 500: disk on fire\n");
  expect(await follow(world, stdout, "Last resort", "-y")).toMatchObject({ code: 0 });
  expect((await ledgerRecords(world)).map(({ object }) => object.name)).toEqual([
    "app",
    "bound",
    "one",
    "two",
  ]);
  expect((await world.api.list("instance")).map(({ metadata }) => metadata.name)).toEqual(["waiting"]);
});

test("no advice helps along a deletion that would take another holder's service", async ({ world }) => {
  const broker = await world.registerBroker();
  broker.allow("provision");
  const namespace = await world.newNamespace();
  const { spec } = await world.givenInstance("db");
  await world.givenBinding("app", "db");
  await world.api.delete("instance", "db");
  await world.until("instance", "db", hasReason("DeprovisionBlockedByExistingCredentials"));
  expect((await world.svcat("doctor")).stdout).toContain(
    "Unbind, and the broker deletes the service and all its data",
  );

  await world.givenInstance("orders", { namespace, externalID: spec.externalID, wait: false });
  for (const line of ["doctor", "describe instance db"]) {
    const { stdout } = await world.svcat(line);
    expect(stdout).toContain(`its service is also held by instance/orders in namespace ${namespace}`);
    expect(stdout).not.toContain("svcat unbind");
  }
});

test("a terminating namespace is reported before its objects show it", async ({ world }) => {
  await world.registerBroker();
  await world.givenInstance("db");
  const proxy = await world.proxy();
  // Kubernetes leaves this state within seconds, so the test holds on to it.
  const namespace = await world.api.get("namespace", world.namespace);
  namespace.metadata.deletionTimestamp = new Date().toISOString();
  namespace.status.conditions = [{ status: "True", message: "Discovery failed for some groups" }];
  proxy.intercept(({ path }) =>
    path === `/api/v1/namespaces/${world.namespace}` ? { status: 200, body: namespace } : undefined,
  );
  expect(await world.svcat("doctor", proxy)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /^PROBLEM: namespace\/\S+ is terminating, and is still held by instance\/db\n.*Discovery failed/,
    ),
  });
});

test("a broken cluster broker is reported, and a sync ends at its answer", { tags: ["long"] }, async ({
  world,
}) => {
  const broker = await world.registerBroker();
  broker.answer({ catalog: { status: 500, description: "disk on fire" } });
  // The second time, the status does not change.
  for (const _ of [1, 2]) {
    const { code, stderr } = await world.svcat("sync broker acme --wait");
    expect([code, stderr.match(/acme answered 500: disk on fire/g)?.length]).toEqual([1, 1]);
    expect(stderr).not.toContain("svcat sync");
  }
  expect(await world.svcat("doctor")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      /^PROBLEM: broker acme refuses.*Reported: acme answered 500: disk on fire\n/s,
    ),
  });

  broker.answer({ catalog: undefined });
  expect(await world.svcat("sync broker acme --wait")).toMatchObject({ code: 0 });
});

test("a deregistered broker's name and address come from the ledger", async ({ world }) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db");
  await world.givenInstance("old");
  await world.svcat("deprovision old --abandon -y");
  await world.api.delete("clusterBroker", "acme");
  await world.untilGone("clusterBroker", "acme");

  const { stdout } = await world.svcat("doctor");
  expect(stdout).toContain(`svcat register acme --url ${broker.url} --scope cluster\n`);
});

test("a huge message is shortened on the screen, and whole in data", async ({ world }) => {
  const broker = await world.registerBroker();
  const description = "x".repeat(200_000);
  broker.allow("provision");
  broker.answer({ provision: { status: 400, description } });
  await world.givenInstance("db", { wait: false });
  await world.until("instance", "db", isFailed);

  const lines = [
    "doctor",
    "describe instance db",
    "wait instance/db",
    "retry instance/db --max-retries 0",
    "deprovision db --abandon --dry-run",
  ];
  for (const line of lines) {
    const { stdout, stderr } = await world.svcat(line);
    expect((stdout + stderr).length, line).toBeLessThan(3000);
    expect(stdout + stderr, line).toMatch(/acme answered 400: x+… \(\d+ more characters\)/);
  }
  const [finding] = JSON.parse((await world.svcat("doctor -o json")).stdout).findings;
  expect(finding.messages[0]).toContain(`Description: ${description}; ResponseError: <nil>`);
});

test("a new instance under an orphan's name is a problem", async ({ world }) => {
  await world.registerBroker();
  await world.givenInstance("db");
  await world.svcat("set deletion-policy instance/db retain");
  expect(await world.svcat("doctor")).toMatchObject({ code: 0 });
  await world.api.delete("instance", "db");
  await world.givenInstance("db");

  const { code, stdout } = await world.svcat("doctor -o json");
  expect([code, JSON.parse(stdout).findings]).toMatchObject([
    1,
    [{ code: "orphan-namesake", objects: [{ name: "db" }] }],
  ]);
});
