import { expect } from "vitest";
import { RABBITMQ } from "../../../sandbox/operators/crds.ts";
import { ADMIN } from "../../../sandbox/operators/rabbitmq/management.ts";
import { givenSuperStream, givenTopology, isUp } from "../../e2e/operators/fixtures.ts";
import { hasReason } from "../../support/conditions.ts";
import type { Scenarios } from "../scene.ts";
import { gone, noLonger, startRabbitmq } from "../support.ts";

export const scenarios: Scenarios = {
  "a RabbitMQ binding loses its Secret, and then its queue": async ({ world, follow, prepare }) => {
    await startRabbitmq(world);
    await givenTopology(world, RABBITMQ.queue, "orders");
    await prepare("bind orders --name app --secret-name mq --wait");
    await world.api.delete("secret", "mq");
    await follow("doctor binding/app", "Binding it again", () => prepare("wait binding/app"));
    await world.api.delete(RABBITMQ.queue, "orders");
    await world.untilGone(RABBITMQ.queue, "orders");
    await follow("doctor binding/app", "revoke it", gone(world, RABBITMQ.user, "app"));
  },

  "RabbitMQ cannot do what is asked": async ({ world, follow, prepare }) => {
    const { platform } = await startRabbitmq(world);
    const exchange = { apiVersion: "rabbitmq.com/v1beta1", kind: "Exchange", metadata: { name: "events" } };
    const spec = { name: "events", rabbitmqClusterReference: { name: "rabbit" } };
    const fill = { FILE: world.file("exchange.json", JSON.stringify({ ...exchange, spec })) };
    await follow(
      "provision events --class exchange --operator rabbitmq",
      "from a manifest",
      () => world.until(RABBITMQ.exchange, "events", isUp),
      { fill },
    );
    await follow(
      "set deletion-policy exchange/events retain",
      "abandon it",
      gone(world, RABBITMQ.exchange, "events"),
    );

    await givenTopology(world, RABBITMQ.user, "app", {});
    await givenTopology(world, RABBITMQ.permission, "read", {
      vhost: "/",
      permissions: {},
      userReference: { name: "app" },
    });
    await follow("deprovision user/app --abandon -y", "Abandon permission/read", () =>
      prepare("deprovision user/app --abandon -y"),
    );

    const other = await world.newNamespace();
    await givenTopology(world, RABBITMQ.superStream, "log");
    await world.until(RABBITMQ.queue, "log-partition-0", isUp);
    await prepare("deprovision superstream/log --abandon -y");
    await follow(
      `adopt log -n ${other} --from-namespace ${world.namespace}`,
      "Adopt it there",
      "superstream/log adopted",
    );

    const provision = `provision orders --class queue --rabbitmq-cluster ${world.namespace}/rabbit -n ${other} --wait`;
    await follow(provision, "Admit it", () => prepare(provision));
    expect(platform.calls.delete).toEqual([]);
  },

  "a RabbitMQ queue depends on more than its own object": async (scene) => {
    const { world, follow, prepare } = scene;
    const rabbitmq = await startRabbitmq(world);
    const broker = rabbitmq.platform;
    for (const name of ["a", "b"]) {
      await givenTopology(world, RABBITMQ.vhost, name);
      await givenTopology(world, RABBITMQ.queue, name, { name, vhost: name });
    }
    await follow("set deletion-policy queue/a retain", "To keep vhost/a too", "set to retain");
    await prepare("set deletion-policy queue/b retain");
    await follow("doctor", "Retain vhost/b too", noLonger(scene, "it is retained, but"));

    await prepare("deprovision queue/a --wait");
    await broker.ask("DELETE", ["queues", "a", "a"]);
    await follow("adopt a", "To close its record", () =>
      prepare("provision a --class queue --vhost a --wait"),
    );

    await world.api.create("secret", {
      metadata: { name: "remote" },
      stringData: { uri: broker.url, ...ADMIN },
    });
    const provision = "provision orders --connection-secret remote --wait";
    await follow(provision, "Label it", async () => {
      await rabbitmq.settled();
      await prepare(provision);
    });
    expect(broker.calls.delete).toEqual([]);
  },

  "a RabbitMQ super stream has parts": async ({ world, follow, prepare }) => {
    const { platform: broker } = await startRabbitmq(world);
    await givenSuperStream(world, "log");
    await follow("deprovision log-partition-0", "with all its parts", () =>
      expect.poll(() => broker.contents()).toEqual([]),
    );

    await broker.ask("PUT", ["queues", "/", "audit-0"], { durable: true });
    await givenTopology(world, RABBITMQ.superStream, "audit", { name: "audit", partitions: 1 });
    await world.until(RABBITMQ.queue, "audit-partition-0", hasReason("FailedCreateOrUpdate"));
    await follow("deprovision superstream/audit", "Abandon it", () =>
      prepare("deprovision audit-partition-0 --wait"),
    );
    expect(await broker.contents()).toContain("queue/audit-0");
  },
};
