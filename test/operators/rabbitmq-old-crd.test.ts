import { expect, test } from "vitest";
import { rabbitmq } from "../../src/operators/rabbitmq/index.ts";
import { queueKind } from "../../src/operators/rabbitmq/kinds.ts";

test("a queue whose CRD has no deletionPolicy is never deleted with its finalizer on", async () => {
  const metadata = { name: "orders", namespace: "shop", uid: "u", finalizers: queueKind.finalizers };
  const queue = { operator: rabbitmq, kind: queueKind, object: { metadata, spec: { name: "orders" } } };
  expect(rabbitmq.retention.next(queue, "retain")).toMatchObject({
    action: "refuse",
    reason: expect.stringContaining("1.17"),
  });
  expect(await rabbitmq.abandon(queue, {})).toMatchObject({
    action: "patch",
    patch: expect.arrayContaining([{ op: "remove", path: "/metadata/finalizers/0" }]),
  });
});
