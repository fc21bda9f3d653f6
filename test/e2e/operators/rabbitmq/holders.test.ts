import { describe, expect } from "vitest";
import { RABBITMQ } from "../../../../sandbox/operators/crds.ts";
import { eventually, hasReason } from "../../../support/world.ts";
import {
  deletions,
  givenSuperStream,
  givenTenant,
  givenTopology,
  refuses,
  succeeds,
  test,
} from "../fixtures.ts";
import { orphans, says } from "./support.ts";

const QUORUM = { durable: true, arguments: { "x-queue-type": "quorum" } };

describe("RabbitMQ knows a queue by its name alone", () => {
  test("provision does not take over an orphan", async ({ world, rabbitmq }) => {
    await givenTopology(world, RABBITMQ.queue, "r1");
    await succeeds(world, "deprovision r1 --abandon -y");
    for (const line of ["r1", "r2 -p name=r1"])
      expect(await refuses(world, `provision ${line} --class queue --operator rabbitmq`)).toMatch(
        /would take over.*svcat adopt r1/,
      );
    expect(await rabbitmq.platform.contents()).toEqual(["queue/r1"]);
  });

  test("a queue that two namespaces declare stays while one of them wants it", async ({
    world,
    rabbitmq,
  }) => {
    const { namespace } = await givenTenant(world);
    expect(
      await says(world, "provision jobs --class queue --operator rabbitmq --deletion-policy retain"),
    ).toContain("policy set to retain");
    await rabbitmq.platform.publish("jobs");
    const second = `provision jobs --class queue --rabbitmq-cluster ${world.namespace}/rabbit -n ${namespace} --wait`;
    expect(await says(world, second)).toContain("they share its data");
    expect(await says(world, "doctor")).toContain(`it is retained, but queue/jobs in ${namespace} is not`);

    expect(await refuses(world, `deprovision jobs -n ${namespace} -y`)).toContain("also held by queue/jobs");
    await succeeds(world, "deprovision jobs --wait");
    expect(await refuses(world, `deprovision jobs -n ${namespace} -y`)).toContain(
      "held by the retained orphan",
    );
    await succeeds(world, `deprovision jobs -n ${namespace} --abandon -y`);
    expect(await rabbitmq.platform.countMessages("jobs")).toBe(1);
  });

  test("an object that never declared anything is dropped, and its namesake stays", async ({
    world,
    rabbitmq,
  }) => {
    const broker = rabbitmq.platform;
    const names = ["failed", "retained", "hasty"];
    for (const name of names) {
      await broker.ask("PUT", ["queues", "/", name], QUORUM);
      await broker.publish(name);
    }
    await broker.ask("PUT", ["exchanges", "/", "events"], { type: "topic", durable: true });
    await givenTopology(world, RABBITMQ.exchange, "events", { name: "events" }, { wait: false });
    await succeeds(world, "provision failed --plan classic --operator rabbitmq");
    await says(
      world,
      "provision retained --plan classic --operator rabbitmq --deletion-policy retain --timeout 1s",
      4,
    );
    expect((await world.api.get(RABBITMQ.queue, "retained")).spec.deletionPolicy).toBe("retain");
    await world.until(RABBITMQ.exchange, "events", hasReason("FailedCreateOrUpdate"));
    for (const name of ["failed", "retained"])
      await world.until(RABBITMQ.queue, name, hasReason("FailedCreateOrUpdate"));

    expect(await says(world, "deprovision failed --dry-run")).toContain("is left alone");
    expect(await says(world, "deprovision failed --abandon --dry-run")).toContain("may be someone else's");
    const said = await says(world, "deprovision queue/failed queue/retained exchange/events --wait");
    expect(said.match(/nothing was deleted at the broker/g)).toHaveLength(3);

    // The operator's first call is still on its way: one will fail, and the other succeed.
    broker.delay = 400;
    for (const name of ["hasty", "new"])
      await succeeds(world, `provision ${name} --plan classic --operator rabbitmq`);
    await succeeds(world, "deprovision hasty new --wait");

    expect(deletions(rabbitmq)).toEqual(["queue/new"]);
    expect(await Promise.all(names.map((name) => broker.countMessages(name)))).toEqual([1, 1, 1]);
    expect(await broker.definitionOf("exchange/events")).toMatchObject({ type: "topic" });
    expect([await world.api.list(RABBITMQ.queue), await orphans(world)]).toEqual([[], []]);
  });

  test("a super stream is not deleted at the cost of a stranger's queue, nor a part alone", async ({
    world,
    rabbitmq,
  }) => {
    const broker = rabbitmq.platform;
    await givenSuperStream(world, "log");
    expect(await refuses(world, "deprovision log-partition-0")).toContain("is a part of superstream/log");
    await givenTopology(world, RABBITMQ.queue, "reader", { name: "log-0", type: "stream" });
    expect(await refuses(world, "deprovision superstream/log -y")).toContain("also held by queue/reader");

    await broker.ask("PUT", ["queues", "/", "audit-0"], QUORUM);
    await givenTopology(world, RABBITMQ.superStream, "audit", { name: "audit", partitions: 1 });
    await world.until(RABBITMQ.queue, "audit-partition-0", hasReason("FailedCreateOrUpdate"));
    expect(await refuses(world, "deprovision superstream/audit -y")).toContain(
      "someone else's of the same name",
    );
  });

  test("bindings that differ only in their arguments are not one", async ({ world, rabbitmq }) => {
    await givenTopology(world, RABBITMQ.queue, "q");
    const route = { source: "amq.headers", destination: "q", destinationType: "queue" };
    for (const colour of ["red", "blue"])
      await givenTopology(world, RABBITMQ.binding, colour, { ...route, arguments: { colour } });
    await succeeds(world, "deprovision rabbitmq-binding/red --wait");
    expect(deletions(rabbitmq)).toEqual(["binding/q"]);
  });
});

describe("a vhost takes all that is in it", () => {
  test("its contents are named first, and their records closed", async ({ world, rabbitmq }) => {
    await givenTopology(world, RABBITMQ.vhost, "shop");
    await Promise.all([
      ...["orders", "plain", "refunds"].map((name) =>
        givenTopology(world, RABBITMQ.queue, name, { name, vhost: "shop" }),
      ),
      givenTopology(world, RABBITMQ.exchange, "events", { name: "events", vhost: "shop" }),
      givenTopology(world, RABBITMQ.queue, "other"),
    ]);
    const threat = /deleting vhost\/shop or its namespace destroys all.*set deletion-policy vhost\/shop/;
    expect(await says(world, "set deletion-policy queue/orders retain")).toMatch(threat);
    expect(await says(world, "deprovision queue/refunds exchange/events queue/other --abandon -y")).toMatch(
      threat,
    );
    expect(await says(world, "doctor")).toContain("it is retained, but vhost/shop is not");

    rabbitmq.platform.delay = 300;
    const said = await says(world, "deprovision vhost/shop");
    expect(said).toMatch(
      /deletes every queue in it.*orders, plain and refunds.*declared in it: exchange\/events/,
    );
    expect(said.match(/(?<=record of )\S+(?= is closed)/g)?.sort()).toEqual([
      "exchange/events",
      "queue/orders",
      "queue/refunds",
    ]);
    expect([await rabbitmq.platform.contents(), await orphans(world)]).toEqual([["queue/other"], ["other"]]);
    expect(deletions(rabbitmq)).toEqual(["vhost/shop"]);
  });

  test("whoever keeps a queue hears of a vhost that is on its way out", async ({ world, rabbitmq }) => {
    const broker = rabbitmq.platform;
    await givenTopology(world, RABBITMQ.vhost, "shop");
    for (const name of ["a", "b"]) await givenTopology(world, RABBITMQ.queue, name, { name, vhost: "shop" });
    await broker.publish("a", "shop");
    broker.faults.delete = { how: "rejected" };
    await world.api.delete(RABBITMQ.vhost, "shop");
    await eventually("the deletion to fail", () => broker.calls.delete.length > 0);

    for (const line of [
      "set deletion-policy queue/a retain",
      "deprovision a --wait",
      "deprovision b --abandon -y",
    ])
      expect(await says(world, line)).toContain("vhost/shop is scheduled for deletion, which destroys all");
    await succeeds(world, "set deletion-policy vhost/shop retain");
    await world.untilGone(RABBITMQ.vhost, "shop");
    expect([await broker.countMessages("a", "shop"), await orphans(world)]).toEqual([1, ["a", "b", "shop"]]);
    expect(deletions(rabbitmq)).toEqual(["vhost/shop"]);
  });
});
