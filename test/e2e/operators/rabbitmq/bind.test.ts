import { expect } from "vitest";
import { RABBITMQ } from "../../../../sandbox/operators/crds.ts";
import { eventually } from "../../../../sandbox/waiting.ts";
import { applyRoles, BREAK_GLASS, developerIn, userIn } from "../../../support/roles.ts";
import { givenWorkload, using } from "../../../support/workloads.ts";
import { deletions, fails, givenTopology, refuses, succeeds, test } from "../fixtures.ts";
import { orphans, says } from "./support.ts";

async function credentialsIn(world, name) {
  const { data } = await world.api.get("secret", name);
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));
}

/** The management API applies a user's permissions as AMQP does, once the user has the tag to reach it. */
async function clientOf(broker, { username, password }) {
  const { body: user } = await broker.ask("GET", ["users", username]);
  expect(await broker.logsIn({ username, password })).toBe(true);
  expect(user.tags).toEqual([]);
  const works = async (path, body) => {
    await broker.ask("PUT", ["users", username], { password, tags: ["management"] });
    const answer = await broker.ask("POST", path, body, { username, password });
    // A late pass of the operator takes the tag off again, which says nothing of the permissions.
    return answer.body?.reason === "Not management user" ? works(path, body) : answer.status === 200;
  };
  return {
    publishes: (vhost, exchange, routing_key) =>
      works(["exchanges", vhost, exchange, "publish"], {
        routing_key,
        payload: "x",
        payload_encoding: "string",
        properties: {},
      }),
    reads: (vhost, queue) =>
      works(["queues", vhost, queue, "get"], { count: 1, ackmode: "ack_requeue_true", encoding: "auto" }),
  };
}

const nouns = (labels) => labels.map((label) => label.split("/")[0]).sort();

test("a developer's binding opens one queue or one vhost, until it is unbound", async ({
  world,
  rabbitmq,
}) => {
  const broker = rabbitmq.platform;
  await applyRoles(world);
  const developer = await userIn(world, "dev", developerIn(world.namespace));
  await givenTopology(world, RABBITMQ.vhost, "shop");
  await givenTopology(world, RABBITMQ.queue, "orders", { name: "orders.eu" });
  await givenTopology(world, RABBITMQ.queue, "twin", { name: "orders-eu" });
  await givenTopology(world, RABBITMQ.queue, "inner", { name: "orders.eu", vhost: "shop" });
  await givenTopology(world, RABBITMQ.user, "taken", {});
  const before = await broker.contents();

  expect(await refuses(world, "bind orders --name taken")).toContain("user/taken has that name");
  expect(await refuses(world, "bind orders -p role=reader", 2)).toContain("takes no parameters");
  expect(await refuses(world, "bind orders --amqp-url amqp://me:hunter2@mq", 2)).not.toContain("hunter2");
  await succeeds(world, "bind orders --dry-run=server");
  expect(await world.api.get("secret", "orders-login-1")).toBeUndefined();

  broker.delay = 100;
  expect(await developer("bind orders --wait")).toMatchObject({
    code: 0,
    stderr: expect.not.stringContaining("warning"),
  });
  const queue = await credentialsIn(world, "orders");
  const host = `rabbit.${world.namespace}.svc`;
  expect(queue).toMatchObject({
    host,
    port: "5672",
    uri: `amqp://${queue.username}:${queue.password}@${host}:5672/%2F`,
  });
  const onQueue = await clientOf(broker, queue);
  expect([
    await onQueue.publishes("/", queue.exchange, "orders-eu"),
    await onQueue.reads("/", "orders.eu"),
  ]).toEqual([true, true]);
  expect([await broker.countMessages("orders.eu"), await broker.countMessages("orders-eu")]).toEqual([1, 0]);
  expect([
    await onQueue.publishes("/", "amq.default", "orders-eu"),
    await onQueue.reads("/", "orders-eu"),
    await onQueue.reads("shop", "orders.eu"),
  ]).toEqual([false, false, false]);
  broker.delay = 0;

  const bindShop = "bind vhost/shop --name app --secret-name mq --amqp-url amqps://mq.example.com --wait";
  expect(await succeeds(world, bindShop)).toContain("binding/app created");
  expect(await succeeds(world, bindShop)).toContain("binding/app unchanged");
  expect(await refuses(world, "bind twin --name app --secret-name mq")).toContain('has "vhost/shop"');
  const vhost = await credentialsIn(world, "mq");
  expect(vhost.uri).toMatch(/^amqps:.*@mq\.example\.com:5671\/shop$/);
  const onVhost = await clientOf(broker, vhost);
  expect([
    await onVhost.publishes("shop", "amq.default", "orders.eu"),
    await onVhost.reads("/", "orders.eu"),
  ]).toEqual([true, false]);

  expect(await succeeds(world, "get bindings")).toMatch(
    /^NAME.*\napp .* shop +Ready.*\norders .* orders +Ready.*\n$/,
  );
  expect(await says(world, "describe queue/orders")).toContain("binding/orders Ready");
  const description = await says(world, "describe binding orders");
  expect(description).toContain(`Publishes to: ${queue.exchange}`);
  expect(description).not.toContain(queue.password);
  await succeeds(world, "doctor");

  // Whatever is lost of a binding, the same command puts back.
  await world.api.delete("secret", "app-login-1");
  await world.api.delete(RABBITMQ.permission, "app-login-1");
  await world.untilGone(RABBITMQ.permission, "app-login-1");
  expect(await succeeds(world, bindShop)).toContain("binding/app updated");
  const renewed = await credentialsIn(world, "mq");
  expect([renewed.username, renewed.password === vhost.password]).toEqual([vhost.username, false]);
  await eventually("the new password", () => broker.logsIn(renewed));

  expect(await developer("unbind shop --wait")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("binding/app deleted"),
  });
  expect(await refuses(world, "deprovision orders", 3)).toContain("binding/orders would outlive it");
  await succeeds(world, "deprovision orders --cascade --wait");
  expect([await broker.logsIn(queue), await broker.logsIn(renewed)]).toEqual([false, false]);
  expect(nouns(await broker.contents())).toEqual(nouns(before).slice(1));
  await eventually("the Secrets to go", async () => (await world.api.list("secret")).length === 2);
  expect(deletions(rabbitmq).filter((label) => /^(queue|vhost)/.test(label))).toEqual(["queue/orders.eu"]);
});

test("an abandoned binding keeps working, until it or its queue is purged", { tags: ["long"] }, async ({
  world,
  rabbitmq,
}) => {
  const broker = rabbitmq.platform;
  await applyRoles(world);
  const admin = await userIn(world, "admin-2", BREAK_GLASS);
  await givenTopology(world, RABBITMQ.queue, "orders");
  for (const name of ["app", "reports"]) await succeeds(world, `bind orders --name ${name} --wait`);
  const [app, reports] = [await credentialsIn(world, "app"), await credentialsIn(world, "reports")];
  const contents = await broker.contents();

  expect(await says(world, "unbind --name app --abandon --keep-secret -y")).toContain(
    "binding/app is not stuck",
  );
  expect(await succeeds(world, "adopt app --dry-run")).toContain("binding/app adopted");
  await givenWorkload(world, "Deployment", "web", using.env("app"));
  expect(await succeeds(world, "purge orphan --all -y")).toBe("");
  await succeeds(world, "deprovision orders --abandon -y");
  expect(await fails(world, "purge orphan orders -y")).toContain("binding/reports in namespace");
  await succeeds(world, "deprovision orders --abandon --cascade -y");
  await eventually("the logins to go", async () => (await world.api.list("secret")).length === 2);
  await rabbitmq.settled();
  expect([await broker.contents(), deletions(rabbitmq), await credentialsIn(world, "app")]).toEqual([
    contents,
    [],
    app,
  ]);

  expect(await admin("purge orphan app -y")).toMatchObject({ code: 0, stdout: "orphan/app purged\n" });
  expect([await broker.logsIn(app), await broker.logsIn(reports)]).toEqual([false, true]);
  expect(nouns(deletions(rabbitmq))).toEqual(["exchange", "user"]);
  expect(await says(world, "purge orphan orders -y")).toContain("also deletes the abandoned binding/reports");
  expect([await broker.contents(), await orphans(world)]).toEqual([[], []]);
  expect(nouns(deletions(rabbitmq))).toEqual(["exchange", "queue", "user"]);
});
