import { expect } from "vitest";
import { MYSQL_BASIC_ID, MYSQL_PREMIUM_ID } from "../../../sandbox/broker/catalog.ts";
import { catalogWith, fails, succeeds } from "../../support/provisioning.ts";
import { isFailed, test } from "../../support/world.ts";

for (const scope of ["cluster", "namespace"] as const) {
  test(`the plan of a ${scope} class changes, there and back, and --wait waits for the broker`, async ({
    world,
  }) => {
    const broker = await world.registerBroker({ scope });
    await world.givenInstance("db", { scope });
    const preview = await succeeds(world, "update instance db --plan premium --dry-run=server");
    expect(preview.stdout).toMatch(
      /^instance\/db updated \(server dry run\)\nFIELD +NOW +THEN\nplan +"basic" +"premium"\n$/,
    );

    broker.answer({ update: "async" });
    const { stdout } = await succeeds(world, "update instance db --plan premium --wait -o json");
    expect(Object.values(JSON.parse(stdout).status.externalProperties)).toContain(MYSQL_PREMIUM_ID);
    expect((await broker.expectCalls("update"))[0].body.plan_id).toBe(MYSQL_PREMIUM_ID);
    expect((await succeeds(world, "update instance db --plan premium")).stdout).toBe(
      "instance/db unchanged\n",
    );
    await fails(
      world,
      "provision db --class acme-mysql --plan basic",
      1,
      'plan: has "premium", asked for "basic"',
    );

    expect((await succeeds(world, "update instance db --plan acme-mysql/basic --wait")).stdout).toBe(
      "instance/db updated\ninstance/db is ready\n",
    );
    expect((await broker.expectCalls("update"))[0].body.plan_id).toBe(MYSQL_BASIC_ID);
  });
}

test("only the named parameters are patched, and Helm's ownership is noted", async ({ world }) => {
  const update = { properties: { storageGB: { type: "integer", maximum: 100 } } };
  const broker = await world.registerBroker({ catalog: catalogWith({ update }) });
  const parameters = { storageGB: 10, pin: "1", tags: { a: "1", b: "2" } };
  await world.givenInstance("db", { parameters, annotations: { "meta.helm.sh/release-name": "shop" } });
  await fails(world, "update instance db -p storageGB=500", 1, "storageGB must be <= 100");

  const proxy = await world.proxy();
  proxy.intercept(async ({ isWrite }, forward) => (isWrite ? forward().then(() => "reset") : undefined));
  const line =
    "update instance db -p storageGB=50,backup=true --unset-param pin,tags.a --params-file - --wait";
  const { stdout, stderr } = await succeeds(world, line, {
    kubeconfig: proxy.kubeconfig,
    stdin: "tags: {c/d: null}",
  });
  expect(stdout).toBe("instance/db updated\ninstance/db is ready\n");
  expect(stderr).toContain("instance/db belongs to the Helm release shop");
  const patches = proxy.requests.filter(({ isWrite }) => isWrite);
  expect(patches.flatMap(({ body }) => body.map(({ op, path }) => `${op} ${path}`)).sort()).toEqual([
    "add /spec/parameters/backup",
    "add /spec/parameters/storageGB",
    "add /spec/parameters/tags/c~1d",
    "remove /spec/parameters/pin",
    "remove /spec/parameters/tags/a",
    "test /metadata/resourceVersion",
    "test /metadata/uid",
  ]);
  const [call] = await broker.expectCalls("update");
  expect(call.body.parameters).toEqual({ storageGB: 50, backup: true, tags: { b: "2", "c/d": null } });
  expect((await succeeds(world, "update instance db --unset-param pin")).stderr).toContain(
    "has no parameter pin",
  );

  await succeeds(world, "touch instance db --wait", { kubeconfig: proxy.kubeconfig });
  await broker.expectCalls("update");
  expect((await world.api.get("instance", "db")).spec.updateRequests).toBe(1);
});

test("a plan that may not change, an unknown one, or no change at all is refused", async ({ world }) => {
  await world.registerBroker();
  await world.givenInstance("cache", { class: "acme-redis" });
  await fails(
    world,
    "update instance cache --plan nobind",
    1,
    "class acme-redis does not let an instance change its plan",
  );
  await fails(
    world,
    "update instance cache --plan premium",
    1,
    'class acme-redis has no plan named "premium"',
  );
  await fails(world, "update instance cache", 2, "nothing to change");
});

test("nothing is written while the provision call is out", async ({ world }) => {
  const broker = await world.registerBroker();
  broker.answer({ provision: "async-hang" });
  await world.givenInstance("db", { wait: false });
  await world.until("instance", "db", ({ status }) => status?.asyncOpInProgress);
  const { kubeconfig, requests } = await world.proxy();
  await fails(world, "update instance db -p pin=1", 1, "waits for the provision in progress", { kubeconfig });
  await fails(world, "touch instance db", 1, "waits for the provision in progress", { kubeconfig });
  await fails(world, "update instance db -p pin=1 --wait --timeout 200ms", 4, "timed out", { kubeconfig });
  expect(requests.filter(({ isWrite }) => isWrite)).toEqual([]);
  await broker.expectCalls("provision");
});

test("provisioning again under an ID given by hand comes with a warning", async ({ world }) => {
  const broker = await world.registerBroker();
  broker.answer({ provision: 400 });
  await succeeds(world, "provision db --plan acme-mysql/basic --external-id mine");
  await broker.expectCalls("provision");
  await world.until("instance", "db", isFailed);
  expect((await succeeds(world, "touch instance db --dry-run")).stderr).toContain(
    "the controller deletes the service",
  );
});
