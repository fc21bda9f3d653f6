import { expect } from "vitest";
import { SQS_QUEUE } from "../../sandbox/operators/ack/kinds.ts";
import { givenQueue, startAck } from "../e2e/operators/cloud/fixture.ts";
import { given as givenObject, isUp } from "../e2e/operators/support.ts";
import { conditionOf, eventually, type World } from "../support/world.ts";
import { abandon, after, all, alsoHeld, annotated, count, is, records } from "./checks.ts";
import type { Scenario } from "./trial.ts";

type Step = (world: World, ack: Awaited<ReturnType<typeof startAck>>) => Promise<unknown>;

const given =
  (...steps: Step[]): Scenario["given"] =>
  async (world) => {
    const ack = await startAck(world);
    for (const step of steps) await step(world, ack);
    return {
      kinds: [SQS_QUEUE],
      settled: () => ack.settled(),
      services: () => ack.platform.queues(),
      deletions: () => ack.platform.calls.delete.length,
      standsFor: (each, name) => (each.manifest ?? each).spec.queueName === name,
    };
  };

const queue: Step = (world, ack) => givenQueue(world, ack, "db");
const abandoned = after(`deprovision queue.sqs/db ${abandon}`);
const up = async (world: World) => expect((await world.api.list(SQS_QUEUE)).map(isUp)).toEqual([true]);

const stuck: Step = async (world, { platform }) => {
  platform.faults.DeleteQueue = "AccessDenied";
  await world.api.delete(SQS_QUEUE, "db");
  await eventually("the deletion to fail", () => platform.calls.delete.length);
};

const terminal: Step = async (world, { platform }) => {
  platform.faults.CreateQueue = "InvalidAttributeValue";
  await givenObject(world, SQS_QUEUE, "db", { queueName: "db" }, { wait: false });
  await world.until(SQS_QUEUE, "db", (object) => conditionOf(object, "ACK.Terminal"));
  platform.faults.CreateQueue = undefined;
};

export const scenarios: Scenario[] = [
  {
    name: "deprovision",
    command: "deprovision queue.sqs/db --wait --ignore-not-found",
    given: given(queue),
    finished: count(SQS_QUEUE, 0),
    services: 0,
    deletes: true,
  },
  {
    name: "deprovision --abandon",
    command: `deprovision queue.sqs/db ${abandon}`,
    given: given(queue),
    finished: all(count(SQS_QUEUE, 0), records(1)),
    services: 1,
  },
  {
    name: "deprovision --abandon --stuck",
    command: "deprovision --abandon --stuck --older-than 0s -y --operator ack",
    given: given(queue, stuck),
    finished: all(count(SQS_QUEUE, 0), records(1)),
    services: 1,
    // ACK goes on asking, and AWS on refusing.
    deletes: true,
  },
  {
    name: "set deletion-policy",
    command: "set deletion-policy queue.sqs/db retain",
    given: given(queue),
    finished: all(annotated(SQS_QUEUE, "db", "services.k8s.aws/deletion-policy"), records(1)),
    services: 1,
  },
  {
    name: "set deletion-policy delete",
    command: "set deletion-policy queue.sqs/db delete",
    given: given(queue, after("set deletion-policy queue.sqs/db retain")),
    finished: all(
      is(SQS_QUEUE, "db", { metadata: { annotations: { "services.k8s.aws/deletion-policy": "delete" } } }),
      records(0),
    ),
    services: 1,
  },
  {
    name: "deprovision, retained",
    command: "deprovision --all --wait -y --operator ack",
    given: given(queue, after("set deletion-policy queue.sqs/db retain")),
    finished: all(count(SQS_QUEUE, 0), records(1)),
    services: 1,
  },
  {
    name: "deprovision, with a second holder",
    command: "deprovision queue.sqs/twin -y",
    given: given(queue, abandoned, (world) => givenObject(world, SQS_QUEUE, "twin", { queueName: "db" })),
    refusal: alsoHeld,
    finished: all(up, records(1)),
    services: 1,
  },
  { name: "retry", command: "retry queue.sqs/db", given: given(terminal), finished: up, services: 1 },
  {
    name: "adopt",
    command: "adopt db",
    given: given(queue, abandoned),
    finished: all(up, records(1)),
    services: 1,
  },
  {
    name: "purge orphan",
    command: "purge orphan db -y --ignore-not-found --timeout 10s",
    given: given(queue, abandoned),
    // If the run ends between its last write and the ledger's, ACK cannot confirm again and the record stays open.
    finished: count(SQS_QUEUE, 0),
    nothingLeft: /no longer exists/,
    services: 0,
    deletes: true,
  },
];
