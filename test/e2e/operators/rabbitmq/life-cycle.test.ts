import { describe, expect } from "vitest";
import { RABBITMQ, RABBITMQ_CLUSTER } from "../../../../sandbox/operators/crds.ts";
import { eventually, hasReason } from "../../../support/world.ts";
import {
  deletions,
  fails,
  givenSuperStream,
  givenTopology,
  isUp,
  refuses,
  succeeds,
  svcat,
  test,
} from "../fixtures.ts";
import { givenSamples, orphans, SAMPLES, sampleObjects, TARGETS } from "./support.ts";

describe("RabbitMQ", () => {
  test("a vhost and a queue from provision to deprovision", async ({ world, rabbitmq }) => {
    await succeeds(world, "provision shop --class vhost --rabbitmq-cluster rabbit -p tags=a --wait");
    const provision =
      "provision orders --class queue --plan quorum --vhost shop -p arguments.x-max-length=9 --wait";
    expect(await succeeds(world, provision)).toContain("queue/orders is ready");
    await succeeds(world, provision);
    await succeeds(world, "update instance orders -p deleteIfEmpty=true --wait");
    await succeeds(world, "update vhost/shop -p limits.queues=5 --wait");
    const broker = rabbitmq.platform;
    expect(await broker.definitionOf("vhost/shop")).toMatchObject({ metadata: { tags: ["a"] } });
    expect(await broker.definitionOf("queue/orders")).toMatchObject({
      vhost: "shop",
      durable: true,
      arguments: { "x-max-length": 9, "x-queue-type": "quorum" },
    });
    expect((await world.api.get(RABBITMQ.vhost, "shop")).spec.limits).toEqual({ queues: 5 });
    expect((await world.api.get(RABBITMQ.queue, "orders")).spec).toEqual({
      name: "orders",
      type: "quorum",
      vhost: "shop",
      durable: true,
      arguments: { "x-max-length": 9 },
      deleteIfEmpty: true,
      deletionPolicy: "delete",
      rabbitmqClusterReference: { name: "rabbit" },
    });
    expect(await succeeds(world, "describe queue/orders")).toMatch(/quorum.*RabbitmqCluster .*shop/s);
    await succeeds(world, "update instance orders -p deleteIfEmpty=false --wait");
    expect(await succeeds(world, "deprovision queue/orders vhost/shop --wait")).toContain(
      "queue/orders deleted",
    );
    expect(await broker.contents()).toEqual([]);
    expect(deletions(rabbitmq).sort()).toEqual(["queue/orders", "vhost/shop"]);
  });

  test("refuses what the operator cannot do", async ({ world, rabbitmq: _ }) => {
    await givenTopology(world, RABBITMQ.queue, "orders");
    await givenTopology(world, RABBITMQ.exchange, "events");
    expect(await refuses(world, "bind exchange/events", 2)).toContain("only an instance can be bound");
    expect(await refuses(world, "update instance orders --plan stream")).toContain("plan cannot be changed");
    expect(await refuses(world, "update instance orders -p autoDelete=true")).toContain(
      "autoDelete cannot be changed",
    );
    for (const line of ["update instance orders", "provision x --class queue --rabbitmq-cluster rabbit"])
      expect(await refuses(world, `${line} --secret more[json]`, 2)).toContain(
        "a queue takes no parameters from a Secret",
      );
    expect(await refuses(world, "set deletion-policy exchange/events retain")).toContain(
      "only queues, vhosts",
    );
    expect(await refuses(world, "provision x --plan qourum --rabbitmq-cluster rabbit", 2)).toContain(
      'Did you mean "quorum"?',
    );
    expect(await refuses(world, "provision x --class queue --rabbitmq-cluster hare")).toContain(
      "hare does not exist",
    );
  });

  test("every kind is addressed by its noun, abandoned and adopted", { tags: ["long"] }, async ({
    world,
    rabbitmq,
  }) => {
    const broker = rabbitmq.platform;
    const declared = await givenSamples(world, broker);
    expect(declared).toHaveLength(SAMPLES.length + 1);
    const targets = TARGETS.join(" ");
    await succeeds(world, `wait ${targets}`);
    expect(await succeeds(world, "get instances -o name")).toBe("queue/a-queue\nvhost/a-vhost\n");
    expect(await succeeds(world, "get policies -o name")).toBe("policy/a-policy\n");
    expect(await succeeds(world, "get bindings -o name")).toBe("");

    await succeeds(world, `deprovision ${targets} --abandon --keep-secret -y`);
    expect(await sampleObjects(world)).toEqual([]);
    expect(await orphans(world)).toHaveLength(SAMPLES.length);
    expect(await succeeds(world, "describe orphan a-queue")).toContain("DELETE /api/queues/%2F/q");
    expect(await broker.contents()).toEqual(declared);

    await Promise.all(SAMPLES.map(([noun]) => succeeds(world, `adopt a-${noun}`)));
    expect(await sampleObjects(world)).toHaveLength(SAMPLES.length);
    expect([await broker.contents(), await broker.countMessages("q"), await orphans(world)]).toEqual([
      declared,
      1,
      [],
    ]);
  });

  test("a retained queue outlives its object, and is adopted in another namespace", async ({
    world,
    rabbitmq,
  }) => {
    await succeeds(
      world,
      "provision orders --class queue --rabbitmq-cluster rabbit --deletion-policy retain",
    );
    await rabbitmq.platform.publish("orders");
    expect(await succeeds(world, "deprovision queue/orders --wait")).toContain("retained");
    expect(await succeeds(world, "get orphans")).toContain("orders");

    const namespace = await world.newNamespace();
    const adopt = `adopt orders -n ${namespace} --from-namespace ${world.namespace}`;
    expect(await refuses(world, adopt)).toContain(`topology-allowed-namespaces=${namespace}`);
    const annotations = { "rabbitmq.com/topology-allowed-namespaces": namespace };
    await world.api.patch(RABBITMQ_CLUSTER, "rabbit", { metadata: { annotations } });
    await succeeds(world, adopt);
    expect((await world.api.get(RABBITMQ.queue, "orders", { namespace })).spec).toMatchObject({
      deletionPolicy: "retain",
      rabbitmqClusterReference: { name: "rabbit", namespace: world.namespace },
    });
    expect(await rabbitmq.platform.countMessages("orders")).toBe(1);

    await succeeds(world, `set deletion-policy queue/orders delete -n ${namespace}`);
    await succeeds(world, `deprovision orders -n ${namespace} --wait`);
    expect(deletions(rabbitmq)).toEqual(["queue/orders"]);
    expect(await succeeds(world, "get orphans -A")).toBe("");
  });

  test("a failed declaration and a blocked deletion are explained, and retry starts a pass", async ({
    world,
    rabbitmq,
  }) => {
    rabbitmq.platform.faults.create = { how: "rejected" };
    await givenTopology(
      world,
      RABBITMQ.queue,
      "orders",
      { name: "orders", deleteIfEmpty: true },
      { wait: false },
    );
    await world.until(RABBITMQ.queue, "orders", hasReason("FailedCreateOrUpdate"));
    expect(await fails(world, "wait queue/orders --timeout 0s", 4)).toContain("refuses its settings");
    rabbitmq.platform.faults.create = undefined;
    expect(await succeeds(world, "retry queue/orders --max-retries 1")).toContain("queue/orders is ready");

    await rabbitmq.platform.publish("orders");
    await world.api.delete(RABBITMQ.queue, "orders");
    await eventually("the Event", async () =>
      (await world.api.list("event")).some(({ reason }) => reason === "FailedDelete"),
    );
    expect(isUp(await world.api.get(RABBITMQ.queue, "orders"))).toBe(true);
    expect(await svcat(world, "doctor")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("the queue has messages"),
    });
    await rabbitmq.pause();
    await rabbitmq.platform.ask("DELETE", ["queues", "/", "orders", "contents"]);
    const proxy = await world.proxy();
    proxy.intercept(({ isWrite }) => void (isWrite && rabbitmq.resume()));
    expect(await succeeds(world, "retry queue/orders", { kubeconfig: proxy.kubeconfig })).toContain(
      "queue/orders deleted",
    );
    expect(deletions(rabbitmq)).toEqual(["queue/orders"]);
  });

  test("doctor names a missing cluster, of which the operator says nothing", async ({
    world,
    rabbitmq: _,
  }) => {
    const spec = { name: "orders", rabbitmqClusterReference: { name: "hare" } };
    await givenTopology(world, RABBITMQ.queue, "orders", spec, { wait: false });
    expect(await svcat(world, "doctor")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("hare does not exist"),
    });
  });

  test("nothing that an abandoned object owns is deleted with it", async ({ world, rabbitmq }) => {
    await givenTopology(world, RABBITMQ.user, "app", {});
    await givenTopology(world, RABBITMQ.permission, "read", {
      vhost: "/",
      permissions: {},
      userReference: { name: "app" },
    });
    expect(await refuses(world, "deprovision user/app --abandon -y")).toContain(
      "deprovision permission/read",
    );
    await succeeds(world, "deprovision permission/read --abandon -y");
    await succeeds(world, "deprovision user/app --abandon -y");

    await givenSuperStream(world, "log");
    const owners = (queue) => queue.metadata.ownerReferences.map(({ kind }) => kind).join();
    expect(await refuses(world, "deprovision log-partition-0 --abandon -y")).toContain(
      "would declare it again",
    );
    await succeeds(world, "deprovision superstream/log --abandon -y");
    await world.until(RABBITMQ.queue, "log-partition-0", (queue) => owners(queue) === "Namespace");
    await succeeds(world, "adopt log");
    expect(deletions(rabbitmq)).toEqual([]);

    await succeeds(world, "deprovision superstream/log --wait");
    expect(await rabbitmq.platform.contents()).toEqual([
      expect.stringMatching(/^permission/),
      expect.stringMatching(/^user/),
    ]);
    // The binding may have gone with either of them first.
    expect(deletions(rabbitmq)).toEqual(expect.arrayContaining(["exchange/log", "queue/log-0"]));
  });
});
