import { expect } from "vitest";
import { RABBITMQ, RABBITMQ_CLUSTER } from "../../../../sandbox/operators/crds.ts";
import { eventually } from "../../../../sandbox/waiting.ts";
import {
  deletions,
  fails,
  givenTenant,
  givenTopology,
  isRealWrite,
  refuses,
  succeeds,
  test,
} from "../fixtures.ts";
import { givenSamples, orphans, sampleObjects, says, scaleCluster, TARGETS } from "./support.ts";

const stateOf = async (world, words) =>
  JSON.parse(await succeeds(world, `describe orphan ${words} -o json`)).service.state;

test("every kind is purged, and nothing else", { tags: ["long"] }, async ({ world, rabbitmq }) => {
  const broker = rabbitmq.platform;
  const contents = await givenSamples(world, broker);
  await succeeds(world, ["deprovision", ...TARGETS, "--abandon", "-y"]);
  for (const name of ["a-queue", "a-user", "a-rabbitmq-binding"])
    expect(await stateOf(world, name)).toBe("exists");
  await succeeds(world, ["purge", "orphan", ...TARGETS, "--dry-run=server"]);
  expect([await broker.contents(), await sampleObjects(world)]).toEqual([contents, []]);

  const stdout = await succeeds(world, ["purge", "orphan", ...TARGETS, "-y"]);
  expect(stdout.match(/ purged$/gm)).toHaveLength(TARGETS.length);
  expect([await broker.contents(), await sampleObjects(world), await orphans(world)]).toEqual([
    ["user/app"],
    [],
    [],
  ]);
  expect(deletions(rabbitmq)).not.toContain("user/app");
  await eventually("the user's Secret to go", async () =>
    (await world.api.list("secret")).every(({ metadata }) => !metadata.name.startsWith("purge-")),
  );
});

test("a purge spares a namesake, closes a record only on RabbitMQ's word, and carries on", async ({
  world,
  rabbitmq,
}) => {
  const broker = rabbitmq.platform;
  const { namespace, add } = await givenTenant(world);
  await add(RABBITMQ.vhost, "shop");
  await add(RABBITMQ.queue, "inner", { name: "inner", vhost: "shop" });
  await givenTopology(world, RABBITMQ.queue, "jobs", { name: "jobs", deletionPolicy: "retain" });
  await succeeds(world, `deprovision shop inner -n ${namespace} --abandon -y`);
  await world.api.delete("namespace", namespace);
  await succeeds(world, "deprovision jobs --wait");

  await broker.ask("DELETE", ["queues", "/", "jobs"]);
  expect(await says(world, "describe orphan jobs")).toContain("Service: no longer exists");
  await broker.ask("PUT", ["queues", "/", "jobs"], { durable: true, arguments: { "x-max-length": 5 } });
  await broker.publish("jobs");
  expect(await fails(world, "purge orphan jobs -y")).toContain("may be someone else's; it was left alone");
  expect([await broker.countMessages("jobs"), await world.api.list(RABBITMQ.queue)]).toEqual([1, []]);
  await broker.ask("DELETE", ["queues", "/", "jobs"]);

  await scaleCluster(world, 0);
  expect(await refuses(world, "purge orphan jobs -y")).toContain("scaled to zero");
  await scaleCluster(world, 1);
  broker.faults.delete = { how: "rejected" };
  const stopped = fails(world, "purge orphan jobs -y");
  await eventually("a deletion", () => broker.calls.delete.length > 0);
  await scaleCluster(world, 0);
  expect(await stopped).toContain("the deletion is not confirmed");
  await scaleCluster(world, 1);
  expect(await fails(world, "purge orphan jobs -y --timeout 500ms", 4)).toContain("the same command again");
  expect([await orphans(world), await stateOf(world, "jobs")]).toEqual([["inner", "jobs", "shop"], "exists"]);
  const again = succeeds(world, "purge orphan jobs -y");
  broker.faults.delete = undefined;
  await scaleCluster(world, 2);
  await again;

  // Without an address for the management API, only the operator can ask.
  const proxy = await world.proxy();
  proxy.intercept(async ({ path }) => {
    if (!path.endsWith("/rabbitmqclusters/rabbit")) return undefined;
    const body = await world.api.get(RABBITMQ_CLUSTER, "rabbit");
    body.metadata.annotations["rabbitmq.com/operator-connection-uri"] = undefined;
    return { status: 200, body };
  });
  const describe = (more = "") =>
    succeeds(world, `describe orphan inner -n ${namespace}${more}`, { kubeconfig: proxy.kubeconfig });
  expect(await describe()).toMatch(/no address outside the cluster.*--probe/s);
  expect(proxy.requests.filter(isRealWrite)).toEqual([]);
  expect(await describe(" --probe")).toMatch(/Service: +still exists/);

  expect(await says(world, `purge orphan shop -n ${namespace} -y`)).toContain(
    "every queue in it, retained or not, among them inner",
  );
  expect([await broker.contents(), await orphans(world)]).toEqual([[], []]);
  expect(deletions(rabbitmq)).toEqual(["queue/jobs", "vhost/shop"]);
});

test("a vhost is not purged while anything in it is wanted", async ({ world, rabbitmq }) => {
  const { namespace, add } = await givenTenant(world);
  await givenTopology(world, RABBITMQ.vhost, "shop");
  await add(RABBITMQ.queue, "live", { name: "live", vhost: "shop", deletionPolicy: "retain" });
  await succeeds(world, "deprovision shop --abandon -y");
  expect(await refuses(world, "purge orphan shop -y")).toContain(
    `contains queue/live in namespace ${namespace}`,
  );
  await succeeds(world, `deprovision live -n ${namespace} --wait`);
  expect(await refuses(world, "purge orphan shop -y")).toContain("contains the retained orphan queue/live");
  await succeeds(world, `forget orphan live -n ${namespace} -y`);

  // Its second record is left out, so the queue itself is refused.
  for (const name of ["one", "two"])
    await givenTopology(world, RABBITMQ.queue, name, { name: "jobs", vhost: "shop" });
  await succeeds(world, "deprovision one two --abandon -y");
  expect(await refuses(world, "purge orphan shop one -y")).toContain("because queue/one would go with it");
  expect(await succeeds(world, "purge orphan --all --dry-run")).toContain("orphan/shop purged");
  expect(deletions(rabbitmq)).toEqual([]);
});
