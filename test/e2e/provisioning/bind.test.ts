import { expect } from "vitest";
import { MYSQL_BASIC_ID, MYSQL_ID } from "../../../sandbox/broker/catalog.ts";
import { catalogWith, fails, givenSecret, succeeds } from "../../support/provisioning.ts";
import { test } from "../../support/world.ts";

const annotate = (world, kind, name, values) => {
  const entries = Object.entries(values).map(([key, value]) => [
    `kubectl-svcat/${key}`,
    JSON.stringify(value),
  ]);
  return world.api.patch(kind, name, { metadata: { annotations: Object.fromEntries(entries) } });
};

async function secretOf(world, name) {
  const { data } = await world.api.get("secret", name);
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));
}

test("a binding gets the defaults, the user's transforms replace them, and a rerun holds after they change", async ({
  world,
}) => {
  const bind = { properties: { ttl: { type: "integer" }, role: { enum: ["reader", "writer"] } } };
  const broker = await world.registerBroker({ catalog: catalogWith({ bind }) });
  await world.givenInstance("db");
  await annotate(world, "clusterClass", MYSQL_ID, {
    "default-bind-parameters": { role: "reader", ttl: 1 },
    "default-secret-transforms": [{ removeKey: { key: "host" } }],
  });
  await annotate(world, "clusterPlan", MYSQL_BASIC_ID, {
    "default-secret-transforms": [{ addKey: { key: "driver", stringValue: "mysql" } }],
  });

  await fails(world, "bind db -p role=root", 1, 'role must be one of "reader", "writer"');
  expect((await succeeds(world, "bind db --dry-run")).stdout).toMatch(/addKey.* plan acme-mysql\/basic$/m);
  expect((await succeeds(world, "bind db -p ttl=60 --wait")).stdout).toBe(
    "binding/db created\nbinding/db is ready\n",
  );
  expect((await broker.expectCalls("bind"))[0].body.parameters).toEqual({ role: "reader", ttl: 60 });
  expect(await secretOf(world, "db")).toMatchObject({ driver: "mysql", host: "db.example.test" });

  await givenSecret(world, "extra", { region: "north" });
  const file = world.file(
    "transforms.yaml",
    [
      "- renameKey: {from: db-name, to: database}",
      "- addKey: {key: literal, stringValue: '{.password} \"{}\"'}",
      "- addKey: {key: empty, stringValue: ''}",
      "- addKey: {key: encoded, value: aGk=}",
      "- addKey: {key: address, jsonPathExpression: '{.host}:{.port}'}",
      "- addKeysFrom: {secretRef: {name: extra}}",
    ].join("\n"),
  );
  const own = `bind instance/db --name app --secret-name creds --secret-transform @${file} --secret-transform 'removeKey: {key: tls}' --params-file - --wait`;
  await succeeds(world, own, { stdin: '{"role": "writer"}' });
  expect((await broker.expectCalls("bind"))[0].body.parameters).toEqual({ role: "writer", ttl: 1 });
  expect(await secretOf(world, "creds")).toEqual({
    ...{ host: "db.example.test", port: "3306", password: "hunter2", database: "app", region: "north" },
    ...{ literal: '{.password} "{}"', empty: "", encoded: "hi", address: "db.example.test:3306" },
  });

  await annotate(world, "clusterClass", MYSQL_ID, { "default-bind-parameters": { role: "writer" } });
  await annotate(world, "clusterPlan", MYSQL_BASIC_ID, { "default-secret-transforms": "damaged" });
  expect((await succeeds(world, "bind db -p ttl=60")).stdout).toBe("binding/db unchanged\n");
  expect((await succeeds(world, own, { stdin: "role: writer" })).stdout).toContain("binding/app unchanged");
  await fails(world, "bind db --name app -p role=writer", 1, [
    'secretName: has "creds", asked for "app"',
    "secretTransforms: has",
  ]);
  await fails(world, "bind db --name third", 1, "the defaults of plan acme-mysql/basic cannot be read");
});

test("a Secret name that is taken, a plan without credentials and a wrong transform are refused", async ({
  world,
}) => {
  await world.registerBroker();
  await world.givenInstance("db");
  await world.givenInstance("sealed", { class: "acme-redis", plan: "nobind" });
  await givenSecret(world, "db", { precious: "yes" });
  await world.givenBinding("waiting", "absent", { secretName: "claimed", wait: false });

  await fails(world, "bind db", 1, ['a Secret named "db" already exists', "--secret-name"]);
  await fails(world, "bind db --secret-name claimed", 1, "is taken by binding/waiting");
  await fails(world, "bind sealed", 1, "plan acme-redis/nobind gives no credentials");
  await fails(world, "bind db --name a --secret-transform transforms.yaml", 2, "@FILE");
  await fails(world, "bind db --name a --secret-transform 'renameKey: {from: a}'", 2, "needs renameKey.to");
  await fails(world, "bind db --name a --secret-transform 'addKey: {key: a, value: /w==}'", 1, "is not text");
  expect((await world.api.list("binding")).map(({ metadata }) => metadata.name)).toEqual(["waiting"]);
  expect(await secretOf(world, "db")).toEqual({ precious: "yes" });
});

test("a binding may come before its instance, with a warning", async ({ world }) => {
  const broker = await world.registerBroker();
  await world.givenInstance("db1");
  const { stdout, stderr } = await succeeds(world, "bind db");
  expect(stdout).toBe("binding/db created\n");
  expect(stderr).toMatch(
    /^warning: instance "db" not found .*; the binding waits until it exists\nDid you mean "db1"\?/,
  );
  await world.givenInstance("db");
  await succeeds(world, "wait binding/db");
  await broker.expectCalls("bind");
});
