import { describe, expect } from "vitest";
import { RABBITMQ } from "../../../../sandbox/operators/crds.ts";
import { ADMIN } from "../../../../sandbox/operators/rabbitmq/management.ts";
import { SECRET_LABEL } from "../../../../sandbox/operators/rabbitmq/webhooks.ts";
import { deletions, givenOperatorSecret, givenTopology, refuses, succeeds, test, URIS } from "../fixtures.ts";
import { SHOVEL, says } from "./support.ts";

describe("RabbitMQ: what the operator does not explain", () => {
  test("a broker is reached through a connection Secret, as long as that has its label", async ({
    world,
    rabbitmq,
  }) => {
    const broker = rabbitmq.platform;
    const label = async (value) => {
      await world.api.patch("secret", "remote", { metadata: { labels: { [SECRET_LABEL]: value } } });
      await rabbitmq.settled();
    };
    const provision = "provision orders --plan quorum --connection-secret remote --wait";
    expect(await refuses(world, provision)).toContain("remote does not exist");
    expect(await refuses(world, `${provision} --rabbitmq-cluster rabbit`, 2)).toContain("only one of them");
    expect(await refuses(world, "provision x --connection-secret a/b/c", 2)).toContain("NAMESPACE/NAME");
    await world.api.create("secret", {
      metadata: { name: "remote" },
      stringData: { uri: broker.url, ...ADMIN },
    });
    expect(await refuses(world, provision)).toContain(`lacks the label ${SECRET_LABEL}=true`);
    await label("true");
    await succeeds(world, provision);
    expect(await succeeds(world, provision)).toContain("unchanged");
    expect(await broker.contents()).toEqual(["queue/orders"]);
    expect(await says(world, "describe queue orders")).toContain(`Broker: Secret ${world.namespace}/remote`);

    await label(null);
    const cause = `Secret ${world.namespace}/remote, which lacks the label ${SECRET_LABEL}=true`;
    expect(await says(world, "deprovision orders")).toContain(cause);
    expect(await says(world, "doctor", 1)).toContain(cause);
    expect(await broker.contents()).toEqual(["queue/orders"]);
    await label("true");
    await world.untilGone(RABBITMQ.queue, "orders");
    expect(deletions(rabbitmq)).toEqual(["queue/orders"]);
  });

  test("a shovel whose Secret is gone can neither change nor go", async ({ world, rabbitmq }) => {
    await givenOperatorSecret(world, "uris", URIS);
    await givenTopology(world, RABBITMQ.shovel, "s", SHOVEL);
    await world.api.delete("secret", "uris");
    await rabbitmq.settled();
    const cause =
      /Secret \S+\/uris does not exist, so its webhook denies every change.*topology-operator=true/;
    expect(await says(world, "doctor", 1)).toMatch(cause);
    expect(await says(world, "deprovision shovel/s --wait --timeout 1s", 4)).toMatch(cause);
    expect(await says(world, "doctor", 1)).toMatch(cause);
    await givenOperatorSecret(world, "uris", URIS);
    await world.untilGone(RABBITMQ.shovel, "s");
    expect(deletions(rabbitmq)).toEqual(["shovel/s"]);
  });

  test("specs on which it is silent are refused, or explained and dropped", { tags: ["long"] }, async ({
    world,
    rabbitmq,
  }) => {
    for (const value of ["[1]", '{"a":1}']) {
      const line = `provision q --class queue --operator rabbitmq --params-json '{"arguments":{"x-custom":${value}}}'`;
      expect(await refuses(world, line, 2)).toContain("x-custom is a list or a map");
    }
    await givenOperatorSecret(world, "remote", { uri: rabbitmq.platform.url, ...ADMIN });
    const rabbitmqClusterReference = { connectionSecret: { name: "remote" } };
    await givenTopology(
      world,
      RABBITMQ.superStream,
      "log",
      { name: "log", rabbitmqClusterReference },
      { wait: false },
    );
    await givenTopology(
      world,
      RABBITMQ.queue,
      "q",
      { name: "q", arguments: { "x-custom": [1] } },
      { wait: false },
    );
    await rabbitmq.settled();
    const said = await says(world, "doctor", 1);
    expect(said).toContain("x-custom is a list or a map");
    expect(said).toContain("no super stream through a connection Secret");
    await succeeds(world, "deprovision queue/q superstream/log --wait");
    expect([await world.api.list(RABBITMQ.queue), await rabbitmq.platform.contents()]).toEqual([[], []]);
    // The real webhook logs its panic.
    for (const crash of await rabbitmq.takeCrashes()) expect(crash).toContain("uncomparable");
  });
});
