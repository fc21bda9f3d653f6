// Judged in SQS: in memory, or in moto behind the real controller.

import { expect } from "vitest";
import { ACK_FINALIZER, SQS_QUEUE } from "../../../../sandbox/operators/ack/kinds.ts";
import { conditionOf, eventually } from "../../../support/world.ts";
import { deletions, FOREIGN, fails, given, isUp, LATER, refuses, succeeds, svcat } from "../support.ts";
import { ALIAS, DEPLOYMENT, givenDeployment, givenQueue, givenReported, test } from "./fixture.ts";

const POLICY = "services.k8s.aws/deletion-policy";
const label = (name) => `queue.sqs.services.k8s.aws/${name}`;
const has = (type) => (object) => conditionOf(object, `ACK.${type}`)?.status === "True";
const orphans = async (world) =>
  (await succeeds(world, "get orphans -A -o name")).match(/[\w-]+$/gm)?.sort() ?? [];

async function doctor(world, args = "", options = LATER) {
  const { stdout } = await svcat(world, `doctor -o json ${args}`.trim(), options);
  return JSON.parse(stdout).findings;
}
const codes = async (world) => (await doctor(world)).map(({ code }) => code).sort();

test("a queue is shown, retained, adopted, abandoned and purged", async ({ world, ack }) => {
  const aws = ack.platform;
  await Promise.all(["jobs", "mail"].map((name) => givenQueue(world, ack, name)));
  expect(await succeeds(world, "get resources -o wide")).toMatch(
    /queue\.sqs\S+\/jobs .*Ready .*:jobs +delete/,
  );
  expect(await succeeds(world, "wait queue.sqs/jobs")).toBe(`${label("jobs")} is ready\n`);
  expect(await succeeds(world, "describe queue.sqs/jobs")).toMatch(
    /On deletion: +the resource is DELETED.*no annotation/,
  );
  expect(await succeeds(world, "doctor")).toBe("No problems found in 2 objects.\n");

  expect(await succeeds(world, "deprovision queue.sqs/mail --wait")).toMatch(/is gone, but nothing confirms/);
  expect([deletions(ack), await aws.queues()]).toEqual([["mail"], ["jobs"]]);

  await succeeds(world, "set deletion-policy queue.sqs/jobs retain");
  await world.api.delete(SQS_QUEUE, "jobs");
  await world.untilGone(SQS_QUEUE, "jobs");
  expect(await succeeds(world, "describe orphan jobs")).toMatch(/arn:aws:sqs:\S+:jobs/);

  const other = await world.newNamespace();
  const adopt = `adopt jobs --from-namespace ${world.namespace} -n ${other} --name work`;
  expect(await succeeds(world, adopt)).toBe(`${label("work")} adopted\n`);
  expect(await succeeds(world, adopt)).toContain("is adopted already");
  expect(await orphans(world)).toEqual([]);
  // An adopted object would delete its resource, were it not retained.
  expect(await succeeds(world, `deprovision queue.sqs/work -n ${other} --wait`)).toContain(
    "the service stays",
  );
  // `queue` alone is RabbitMQ's.
  expect(await refuses(world, `purge orphan queue/work -n ${other} -y`)).toContain("not found");
  await succeeds(world, `adopt queue.sqs/work -n ${other}`);
  await succeeds(world, `set deletion-policy queue.sqs/work delete -n ${other}`);
  await succeeds(world, `deprovision queue.sqs/work -n ${other} --abandon -y`);
  await succeeds(world, `purge orphan work -n ${other} --dry-run=server`);
  await ack.settled();
  expect([await aws.messagesIn("jobs"), aws.calls.create.sort()]).toEqual([1, ["jobs", "mail"]]);

  aws.faults.DeleteQueue = "AccessDenied";
  expect(await fails(world, `purge orphan work -n ${other} -y --timeout 2s`, 4)).toContain("AccessDenied");
  expect(await orphans(world)).toEqual(["work"]);
  aws.faults.DeleteQueue = undefined;
  expect(await succeeds(world, `purge orphan work -n ${other} -y`)).toContain("purged");
  expect([deletions(ack), await aws.queues(), await orphans(world)]).toEqual([["jobs"], [], []]);
  expect(await world.api.list(SQS_QUEUE, { allNamespaces: true })).toEqual([]);
});

test("adopting or purging a queue that is gone creates nothing, and keeps the record", async ({
  world,
  ack,
}) => {
  await givenQueue(world, ack, "jobs");
  await succeeds(world, "deprovision queue.sqs/jobs --abandon -y");
  await ack.platform.remove("jobs");
  expect(await fails(world, "adopt jobs --timeout 500ms", 4)).toContain("no longer exists");
  expect(await fails(world, "purge orphan jobs -y --timeout 500ms")).toContain("no longer exists");
  await ack.settled();
  expect([ack.platform.calls.create, await ack.platform.queues()]).toEqual([["jobs"], []]);
  expect([await world.api.list(SQS_QUEUE), await orphans(world)]).toEqual([[], ["jobs"]]);
});

test("only the object's own annotation is trusted to keep a queue", async ({ world, ack }) => {
  const annotations = { [`sqs.${POLICY}`]: "retain" };
  await world.api.patch("namespace", world.namespace, { metadata: { annotations } });
  await Promise.all([
    givenQueue(world, ack, "jobs"),
    givenQueue(world, ack, "typo", { annotations: { [POLICY]: "Delete" } }),
    givenQueue(world, ack, "watched"),
  ]);
  await world.api.patch(SQS_QUEUE, "watched", {
    metadata: { annotations: { "services.k8s.aws/read-only": "true" } },
  });
  expect(await succeeds(world, "describe queue.sqs/jobs")).toContain("MAY BE DELETED");
  expect(await refuses(world, "deprovision queue.sqs/jobs")).toContain("may or may not delete");
  expect(await refuses(world, "set deletion-policy queue.sqs/watched delete")).toContain("read-only");
  await succeeds(world, "deprovision queue.sqs/typo queue.sqs/watched --wait");
  expect(await refuses(world, "purge orphan watched -y")).toContain("may be someone else's");
  // The trap itself.
  await world.api.delete(SQS_QUEUE, "jobs");
  await world.untilGone(SQS_QUEUE, "jobs");
  expect([deletions(ack), await ack.platform.queues()]).toEqual([["jobs"], ["typo", "watched"]]);
  expect(await orphans(world)).toEqual(["typo", "watched"]);
});

test("a namespace that hangs on a stopped controller is freed, and nothing is lost when it returns", async ({
  world,
  ack,
}) => {
  await Promise.all([
    givenQueue(world, ack, "jobs"),
    givenQueue(world, ack, "held", { finalizers: [FOREIGN] }),
  ]);
  await ack.stop();
  await givenDeployment(world, "sqs");
  expect(await doctor(world)).toMatchObject([{ code: "controller-stopped", objects: { length: 2 } }]);
  await world.api.patchStatus(DEPLOYMENT, "ack-sqs", { replicas: 1, readyReplicas: 1, availableReplicas: 1 });
  expect(await codes(world)).toEqual([]);

  await Promise.all(["jobs", "held"].map((name) => world.api.delete(SQS_QUEUE, name)));
  await world.api.delete("namespace", world.namespace);
  expect(await codes(world)).toContain("deletion-unreported");
  const stuck = "deprovision --abandon --stuck -A -y";
  expect((await svcat(world, stuck, LATER)).stderr).toContain("add --operator ack");
  expect(await world.api.list(SQS_QUEUE)).toHaveLength(2);
  await succeeds(world, `${stuck} --operator ack`, LATER);
  expect((await world.api.list(SQS_QUEUE)).map(({ metadata }) => metadata.finalizers)).toEqual([[FOREIGN]]);

  await ack.start();
  await ack.settled();
  await world.api.patch(SQS_QUEUE, "held", { metadata: { finalizers: null } });
  expect(await Promise.all(["jobs", "held"].map((name) => ack.platform.messagesIn(name)))).toEqual([1, 1]);
  expect(await orphans(world)).toEqual(["held", "jobs"]);
  // Its own namespace takes no new object.
  const [{ uid }] = JSON.parse(await succeeds(world, "get orphans -o json")).items.filter(
    ({ object }) => object.name === "jobs",
  );
  await succeeds(world, `purge orphan ${uid} -y -n ${await world.newNamespace()}`);
  expect([deletions(ack), await ack.platform.queues()]).toEqual([["jobs"], ["held"]]);
});

test("a deletion that has begun is never called kept, and a stale Ready is not believed", async ({
  world,
  ack,
}) => {
  const aws = ack.platform;
  await Promise.all(["jobs", "mail"].map((name) => givenQueue(world, ack, name)));
  await ack.settled();
  const { reached, release } = aws.hold("GetQueueAttributes");
  world.onCleanUp(release);
  const { metadata } = await world.api.delete(SQS_QUEUE, "jobs");
  await reached;
  expect(isUp(await world.api.get(SQS_QUEUE, "jobs"))).toBe(true);
  expect(await succeeds(world, "get resources --stuck", LATER)).toMatch(/jobs .*cannot reach AWS/);
  expect(await fails(world, "wait queue.sqs/jobs")).toContain("will not become ready");
  expect(await refuses(world, "set deletion-policy queue.sqs/jobs retain")).toContain(
    "its deletion has begun",
  );
  await eventually("the next second", () => Date.now() > Date.parse(metadata.deletionTimestamp) + 1000);
  await world.api.patch(SQS_QUEUE, "jobs", { metadata: { annotations: { [POLICY]: "retain" } } });
  expect(await succeeds(world, "describe queue.sqs/jobs")).toContain("MAY BE DELETED");
  expect(await succeeds(world, "deprovision queue.sqs/jobs --abandon -y")).toContain("may still go through");
  release();
  await eventually("the pass to delete it", async () => (await aws.queues()).length === 1);

  aws.faults.DeleteQueue = "BucketNotEmpty";
  await world.api.delete(SQS_QUEUE, "mail");
  await world.until(SQS_QUEUE, "mail", has("Recoverable"));
  expect(await doctor(world)).toMatchObject([{ summary: expect.stringContaining("while it holds data") }]);
  aws.faults.DeleteQueue = "InvalidParameterValue";
  await world.until(SQS_QUEUE, "mail", has("Terminal"));
  expect(await fails(world, "wait queue.sqs/mail --for deleted")).toContain("InvalidParameterValue");
  aws.faults.DeleteQueue = undefined;
  await succeeds(world, "retry queue.sqs/mail -y");
  expect([deletions(ack), await aws.queues()]).toEqual([["jobs", "mail"], []]);
});

test("retry starts the pass that no annotation does", async ({ world, ack }) => {
  const aws = ack.platform;
  aws.faults.CreateQueue = "InvalidAttributeValue";
  for (const name of ["jobs", "never"]) {
    await given(world, SQS_QUEUE, name, { queueName: name, tags: { team: "shop" } }, { wait: false });
    await world.until(SQS_QUEUE, name, has("Terminal"));
  }
  expect(await codes(world)).toEqual(["terminal", "terminal"]);
  expect(await fails(world, "wait queue.sqs/jobs")).toContain("InvalidAttributeValue");
  expect(await succeeds(world, "deprovision queue.sqs/never --wait")).toContain("is gone");
  aws.faults.CreateQueue = undefined;
  await world.api.patch(SQS_QUEUE, "jobs", { metadata: { annotations: { please: "retry" } } });
  await ack.settled();
  expect(await aws.queues()).toEqual([]);
  expect(await succeeds(world, "retry queue.sqs/jobs --max-retries 1")).toBe(`${label("jobs")} is ready\n`);
  expect(await aws.queues()).toEqual(["jobs"]);
  expect((await world.api.get(SQS_QUEUE, "jobs")).spec.tags).toMatchObject({ team: "shop" });

  aws.faults.CreateQueue = "InvalidClientTokenId";
  for (const name of ["one", "two"]) {
    await given(world, SQS_QUEUE, name, { queueName: name }, { wait: false });
    await world.until(SQS_QUEUE, name, has("Recoverable"));
  }
  expect(await doctor(world)).toMatchObject([{ code: "credentials-rejected", objects: { length: 2 } }]);

  await givenReported(world, ALIAS, "key", { conditions: [{ type: "ACK.Terminal", status: "True" }] });
  expect(await refuses(world, "retry alias/key")).toContain("restart ACK's kms controller");
});

test("a lost finalizer and a namesake of an orphan look healthy, and are found", async ({ world, ack }) => {
  await Promise.all(["jobs", "lost", "late"].map((name) => givenQueue(world, ack, name)));
  await ack.settled();
  for (const name of ["lost", "late"])
    await world.api.patch(SQS_QUEUE, name, { metadata: { finalizers: null } });
  await world.api.patch(SQS_QUEUE, "late", { spec: { delaySeconds: "5" } });
  await world.until(SQS_QUEUE, "late", has("Terminal"));
  await succeeds(world, "deprovision queue.sqs/jobs --abandon -y");
  await given(world, SQS_QUEUE, "again", { queueName: "jobs" });
  expect(await codes(world)).toEqual(["finalizer-lost", "orphan-taken-over", "unmanaged"]);

  expect(await refuses(world, "deprovision queue.sqs/again -y")).toContain(
    "also held by the abandoned orphan",
  );
  expect(await refuses(world, "purge orphan jobs -y")).toContain("in use");
  expect(await refuses(world, "adopt jobs")).toContain(label("again"));
  expect(await refuses(world, "retry queue.sqs/late")).toContain("does not manage");
  for (const line of [
    "set deletion-policy queue.sqs/again retain",
    "set deletion-policy queue.sqs/lost delete",
    "deprovision queue.sqs/late --abandon -y",
    "adopt late",
  ])
    await succeeds(world, line);
  expect((await world.api.get(SQS_QUEUE, "lost")).metadata.finalizers).toEqual([ACK_FINALIZER]);
  expect(await codes(world)).toEqual([]);
  expect(await Promise.all(["jobs", "lost", "late"].map((name) => ack.platform.messagesIn(name)))).toEqual([
    1, 1, 1,
  ]);
});

test("usage lists queues as unpriced, and bulk changes reach them only under --operator", async ({
  world,
  ack,
}) => {
  await Promise.all(["live", "lost"].map((name) => givenQueue(world, ack, name)));
  await succeeds(world, "deprovision queue.sqs/lost --abandon -y");
  expect(JSON.parse(await succeeds(world, "usage -o json"))).toMatchObject({
    items: [
      { name: label("live"), unused: null },
      { name: "orphan/lost", unused: null },
    ],
    unpriced: 2,
  });
  const lines = ["deprovision --all --wait -y", "purge orphan --all -y"];
  for (const line of lines)
    expect(await svcat(world, line)).toMatchObject({
      code: 0,
      stdout: "",
      stderr: expect.stringContaining("--operator ack"),
    });
  expect(deletions(ack)).toEqual([]);
  for (const line of lines) await succeeds(world, `${line} --operator ack`);
  expect([deletions(ack), await orphans(world)]).toEqual([["live", "lost"], []]);
});
