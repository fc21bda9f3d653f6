import fc from "fast-check";
import { expect, test } from "vitest";
import { ack } from "../../src/operators/ack/index.ts";
import { aso } from "../../src/operators/aso/index.ts";
import { configConnector } from "../../src/operators/config-connector/index.ts";
import { damaged } from "../support/damaged.ts";

const one = fc.constantFrom;
const text = one("a", "b/c d");
const time = one("2020-01-01T00:00:00Z", "2020-06-01T00:00:00Z");
const generation = one(1, 2);

const objects = damaged({
  metadata: {
    name: text,
    namespace: text,
    generation,
    deletionTimestamp: one(undefined, "2020-01-01T00:00:00Z"),
    finalizers: fc.subarray(["finalizers.sqs.services.k8s.aws/Queue", "kubectl-svcat/purging"]),
    managedFields: [{ subresource: one("status", undefined), time }],
    annotations: {
      "services.k8s.aws/deletion-policy": one("retain", "delete"),
      "services.k8s.aws/read-only": one("true", "false"),
      "serviceoperator.azure.com/reconcile-policy": one("skip", "manage"),
    },
  },
  spec: { resourceID: text, actuationMode: one("Paused", "Reconciling") },
  status: {
    observedGeneration: generation,
    ackResourceMetadata: { arn: text, region: text, ownerAccountID: text },
    queueID: text,
    conditions: [
      {
        type: one("Ready", "ACK.ResourceSynced", "ACK.Terminal", "ACK.Recoverable", "ACK.ReferencesResolved"),
        status: one("True", "False", "Unknown"),
        reason: one("DeleteFailed", "Unmanaged", "WaitingForOwner", "constructor"),
        severity: one("Info", "Warning", "Error"),
        message: text,
        observedGeneration: generation,
      },
    ],
  },
}).filter((object) => typeof object === "object" && object !== null && !Array.isArray(object));

test.each([ack, configConnector, aso])("$id reads any object, however damaged", async (operator) => {
  const kind = operator.matcher.match({
    group: "sqs.services.k8s.aws",
    kind: "Queue",
    plural: "queues",
    shortNames: [],
  });
  const property = fc.asyncProperty(
    objects,
    fc.oneof(objects, one(undefined, "forbidden")),
    async (object, other) => {
      const all = async () => (typeof other === "object" ? [other] : (other ?? []));
      const reader = { now: Date.parse("2021-01-01"), find: async () => other, all, remote: async () => [] };
      const subject = { kind, object };
      const { phase, reason } = operator.status(subject);
      if (phase === "ready") {
        expect(object.status.conditions).toContainEqual(expect.objectContaining({ status: "True" }));
        expect(object.metadata?.deletionTimestamp).not.toBe("2020-01-01T00:00:00Z");
      }
      const identity = await operator.identify(subject, reader);
      const shown = [
        reason,
        ...Object.values(identity.ids),
        ...operator.cleanUp(kind.kind, identity),
        ...(await operator.details(subject, reader)).flat(),
        operator.facts(subject).externalId ?? "",
        (await operator.diagnose(subject, reader))?.summary ?? "",
      ];
      for (const line of shown)
        expect(line).toEqual(expect.not.stringMatching(/undefined|\[object|function/));
    },
  );
  await fc.assert(property, { seed: 16, numRuns: 300 });
});
