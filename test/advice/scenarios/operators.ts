import { expect } from "vitest";
import { BTP, RABBITMQ } from "../../../sandbox/operators/crds.ts";
import { givenBtp, givenTopology, isUp } from "../../e2e/operators/fixtures.ts";
import { conditionOf } from "../../support/conditions.ts";
import { stick } from "../../support/trouble.ts";
import type { Scenarios } from "../scene.ts";
import { givenBroker, gone, startBtp, startRabbitmq } from "../support.ts";

export const scenarios: Scenarios = {
  "two operators have an instance of one name": async ({ world, follow }) => {
    const [broker] = await Promise.all([givenBroker(world), startBtp(world)]);
    broker.allow("deprovision");
    await Promise.all([world.givenInstance("db"), givenBtp(world, "db")]);
    await stick(world, broker, "instance", "db");
    await follow("doctor", "Last resort", gone(world, "instance", "db"));
    expect(await world.api.get(BTP.instance, "db")).toBeDefined();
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
};
