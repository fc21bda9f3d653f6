import { describe, expect } from "vitest";
import { RABBITMQ, RABBITMQ_CLUSTER } from "../../../../sandbox/operators/crds.ts";
import { eventually, hasReason } from "../../../support/world.ts";
import {
  deletions,
  fails,
  givenSuperStream,
  givenTenant,
  givenTopology,
  loginOf,
  refuses,
  succeeds,
  test,
} from "../fixtures.ts";
import { orphans, says, scaleCluster } from "./support.ts";

describe('RabbitMQ: "deleted" rests on evidence', () => {
  test("what the operator drops without a call is warned of and recorded", async ({ world, rabbitmq }) => {
    const broker = rabbitmq.platform;
    await Promise.all([
      ...["stopped", "missing"].map((name) => givenTopology(world, RABBITMQ.queue, name)),
      givenTopology(world, RABBITMQ.user, "app", {}),
    ]);
    const login = await loginOf(world, "app");
    const expectRecorded = async (target, why) => {
      await rabbitmq.settled();
      expect(await says(world, "doctor", 1)).toContain(why);
      expect(await says(world, `deprovision ${target} --dry-run`)).toContain(why);
      const said = await says(world, `deprovision ${target} --wait`);
      expect(said).toMatch(/without calling RabbitMQ.*listed as an orphan/);
      expect(said).not.toContain(`${target} deleted`);
    };

    await scaleCluster(world, 0);
    await expectRecorded("queue/stopped", "is scaled to zero");
    await scaleCluster(world, 1);
    await world.api.delete("secret", "rabbit-default-user");
    await expectRecorded(
      "user/app",
      "rabbit-default-user, which should hold its credentials, does not exist",
    );
    await world.api.delete(RABBITMQ_CLUSTER, "rabbit");
    await expectRecorded("queue/missing", "rabbit does not exist");

    expect(await orphans(world)).toEqual(["app", "missing", "stopped"]);
    expect(await broker.contents()).toEqual(["queue/missing", "queue/stopped", `user/${login.username}`]);
    expect(await broker.logsIn(login)).toBe(true);
  });

  test("so is a deletion during which the cluster is stopped", async ({ world, rabbitmq }) => {
    const broker = rabbitmq.platform;
    await givenTopology(world, RABBITMQ.queue, "orders");
    broker.faults.delete = { how: "rejected" };
    const deleting = says(world, "deprovision orders --wait");
    await eventually("the deletion to fail", () => broker.calls.delete.length > 0);
    await scaleCluster(world, 0);
    expect(await deleting).toContain("its service may remain, and is listed as an orphan");
    expect([await broker.contents(), await orphans(world)]).toEqual([["queue/orders"], ["orders"]]);
    expect(deletions(rabbitmq)).toEqual(["queue/orders"]);
  });

  test("and one that a retry starts again", async ({ world, rabbitmq }) => {
    const broker = rabbitmq.platform;
    await givenTopology(world, RABBITMQ.queue, "orders");
    broker.faults.delete = { how: "rejected" };
    await world.api.delete(RABBITMQ.queue, "orders");
    await eventually("the deletion to fail", () => broker.calls.delete.length > 0);
    const retrying = says(world, "retry queue/orders");
    await world.until(
      RABBITMQ.queue,
      "orders",
      ({ metadata }) => metadata.annotations?.["kubectl-svcat/retry-state"],
    );
    await scaleCluster(world, 0);
    expect(await retrying).toContain(
      "queue/orders is gone; its service may remain, and is listed as an orphan",
    );
    expect([await broker.contents(), await orphans(world)]).toEqual([["queue/orders"], ["orders"]]);
    expect(deletions(rabbitmq)).toEqual(["queue/orders"]);
  });

  test("who may not read the cluster goes by the Event, and is told when there is none", async ({
    world,
    rabbitmq,
  }) => {
    await Promise.all(
      ["called", "blind", "skipped"].map((name) => givenTopology(world, RABBITMQ.queue, name)),
    );
    const queues = {
      apiGroups: ["rabbitmq.com"],
      resources: ["queues"],
      verbs: ["get", "list", "watch", "delete"],
    };
    const events = { apiGroups: [""], resources: ["events"], verbs: ["list"] };
    const [withEvents, without] = await Promise.all([
      world.userWith([queues, events]),
      world.userWith([queues]),
    ]);
    const deprovision = (name, kubeconfig) =>
      succeeds(world, `deprovision queue/${name} --wait`, { kubeconfig });

    expect(await deprovision("called", withEvents)).toContain("queue/called deleted\n");
    expect(await deprovision("blind", without)).toContain("nothing confirms that its service is");
    await world.api.delete(RABBITMQ_CLUSTER, "rabbit");
    await rabbitmq.settled();
    expect(await deprovision("skipped", withEvents)).toContain("its service may remain");
    expect(deletions(rabbitmq)).toEqual(["queue/called", "queue/blind"]);
  });

  test("--wait waits for the streams of a super stream, and records one that is retained", async ({
    world,
    rabbitmq,
  }) => {
    const broker = rabbitmq.platform;
    await Promise.all(["log", "audit"].map((name) => givenSuperStream(world, name)));
    await world.api.patch(RABBITMQ.queue, "audit-partition-0", { spec: { deletionPolicy: "retain" } });
    broker.delay = 300;
    const said = await says(world, "deprovision superstream/log superstream/audit --wait");
    expect(await broker.contents()).toEqual(["queue/audit-0"]);
    expect(said).toContain("superstream/log deleted");
    expect(said).toContain("queue/audit-partition-0 retained");
    expect(await orphans(world)).toEqual(["audit-partition-0"]);
    expect(deletions(rabbitmq)).toContain("queue/log-0");
  });
});

describe('RabbitMQ: "kept" and "adopted" rest on evidence', () => {
  test("the streams of an abandoned super stream outlive their namespace", { tags: ["long"] }, async ({
    world,
    rabbitmq,
  }) => {
    const broker = rabbitmq.platform;
    const { namespace, add } = await givenTenant(world);
    await givenSuperStream(world, "log", add);
    expect(await says(world, `deprovision superstream/log -n ${namespace} --abandon -y`)).toContain(
      "its streams are retained",
    );
    await world.api.delete("namespace", namespace);
    await world.untilGone(RABBITMQ.queue, "log-partition-0", { namespace });
    await world.untilGone(RABBITMQ.exchange, "log-exchange", { namespace });
    await world.untilGone(RABBITMQ.binding, "log-binding-0", { namespace });
    expect(await broker.contents()).toEqual(["queue/log-0"]);
    expect(deletions(rabbitmq)).not.toContain("queue/log-0");

    const adopt = `adopt log --from-namespace ${namespace}`;
    expect(await refuses(world, `${adopt} --name other`)).toContain("new, empty streams");
    await succeeds(world, adopt);
    await expect.poll(() => broker.contents()).toEqual(["binding/log-0", "exchange/log", "queue/log-0"]);
  });

  test("adopt creates nothing where the service is gone, and says when it cannot know", async ({
    world,
    rabbitmq,
  }) => {
    const broker = rabbitmq.platform;
    const policy = { name: "limit", pattern: ".", applyTo: "queues", definition: { "max-length": 9 } };
    await Promise.all([
      ...["gone", "doubtful"].map((name) => givenTopology(world, RABBITMQ.queue, name)),
      givenTopology(world, RABBITMQ.vhost, "shop"),
      givenTopology(world, RABBITMQ.exchange, "events"),
      givenTopology(world, RABBITMQ.policy, "limit", policy),
    ]);
    await succeeds(
      world,
      "deprovision queue/gone queue/doubtful vhost/shop exchange/events policy/limit --abandon -y",
    );
    for (const path of [
      ["queues", "/", "gone"],
      ["vhosts", "shop"],
      ["exchanges", "/", "events"],
    ])
      await broker.ask("DELETE", path);

    broker.delay = 100;
    for (const name of ["gone", "shop", "events"])
      expect(await fails(world, `adopt ${name}`)).toMatch(/RabbitMQ no longer has the.*forget orphan/);
    expect(await broker.contents()).toEqual(["policy/limit", "queue/doubtful"]);
    for (const kind of [RABBITMQ.queue, RABBITMQ.vhost, RABBITMQ.exchange, RABBITMQ.binding])
      expect(await world.api.list(kind)).toEqual([]);
    expect(await orphans(world)).toHaveLength(5);

    expect(await says(world, "adopt gone --dry-run -o yaml")).toMatch(/a dry run does not ask.*kind: Queue/);
    expect(await says(world, "adopt limit")).toContain("whether RabbitMQ still has the policy is not known");
    broker.faults.create = { how: "rejected" };
    const adopting = says(world, "adopt doubtful");
    await world.until(RABBITMQ.queue, "doubtful", hasReason("FailedCreateOrUpdate"));
    broker.faults.create = undefined;
    await world.api.patch(RABBITMQ.queue, "doubtful", { metadata: { labels: { look: "again" } } });
    expect(await adopting).toMatch(/still has the queue is not known \(.*400.*adopted/);
  });

  test("adopt does not believe the probe that a killed run left", async ({ world, rabbitmq }) => {
    const { metadata } = await givenTopology(world, RABBITMQ.queue, "orders");
    await succeeds(world, "deprovision orders --abandon -y");
    const name = `svcat-probe-${metadata.uid}`;
    const probe = { source: "amq.direct", destination: "orders", destinationType: "queue", routingKey: name };
    await givenTopology(world, RABBITMQ.binding, name, probe);
    await rabbitmq.platform.ask("DELETE", ["queues", "/", "orders"]);
    expect(await fails(world, "adopt orders")).toContain("no longer has the queue");
    expect([await world.api.list(RABBITMQ.binding), await rabbitmq.platform.contents()]).toEqual([[], []]);
  });
});
