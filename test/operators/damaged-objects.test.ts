import fc from "fast-check";
import { expect, test } from "vitest";
import { btp } from "../../src/operators/btp/index.ts";
import { cloudFoundry } from "../../src/operators/cf/index.ts";
import { rabbitmq } from "../../src/operators/rabbitmq/index.ts";
import { simulateAbandon } from "../support/abandon-model.ts";
import { damaged } from "../support/damaged.ts";

const one = fc.constantFrom;
const text = one("a", "b/c d");
const generation = one(1, 2);
const ownFinalizers = [cloudFoundry, btp, rabbitmq].flatMap(({ kinds }) =>
  kinds.flatMap((kind) => kind.finalizers),
);
const FOREIGN = "example.com/backup";

const objects = damaged({
  metadata: {
    name: text,
    namespace: text,
    uid: text,
    generation,
    deletionTimestamp: one(undefined, "2020-01-01T00:00:00Z"),
    finalizers: fc.shuffledSubarray([...new Set(ownFinalizers), FOREIGN, "kubectl-svcat/abandoning"]),
    ownerReferences: [{ kind: one("SuperStream", "User"), name: text, uid: text, controller: fc.boolean() }],
    annotations: {
      "services.cloud.sap.com/preventDeletion": one("True", "false"),
      "service-operator.cf.cs.sap.com/adopt-cf-resources": one("adopt", "no"),
      "service-operator.cf.cs.sap.com/max-retries": one("3", "many"),
    },
  },
  spec: {
    name: text,
    vhost: text,
    spaceName: text,
    serviceInstanceName: text,
    authSecretName: text,
    deletionPolicy: one("retain", "delete"),
    parametersFrom: [{ secretKeyRef: { name: text } }],
    rabbitmqClusterReference: { name: text, namespace: text },
    userReference: { name: text },
  },
  status: {
    observedGeneration: generation,
    ready: one("True", "False"),
    instanceID: text,
    serviceInstanceGuid: text,
    operationURL: text,
    operationType: one("create", "delete"),
    retryCounter: one(0, 3),
    lastModifiedAt: one("2020-01-01T00:00:00Z", "2020-06-01T00:00:00Z"),
    conditions: [
      {
        type: one("Ready", "Succeeded"),
        status: one("True", "False", "Unknown"),
        reason: one("Error", "Blocked", "NotFound", "CreateFailed", "UpdateFailed", "MaximumRetriesExceeded"),
        message: text,
        observedGeneration: generation,
        lastTransitionTime: one("2020-01-01T00:00:00Z"),
      },
    ],
  },
}).filter((object) => typeof object === "object" && object !== null && !Array.isArray(object));

test.each([cloudFoundry, btp, rabbitmq])("$id reads any object, however damaged", async (operator) => {
  const neighbours = fc.oneof(objects, fc.constantFrom(undefined, "forbidden"));
  const endings = [];
  const property = fc.asyncProperty(
    one(...operator.kinds),
    objects,
    neighbours,
    async (kind, object, neighbour) => {
      const resource = { operator, kind, object };
      const listed = async () => (typeof neighbour === "object" ? [neighbour] : (neighbour ?? []));
      const reader = {
        now: Date.parse("2021-01-01"),
        find: async () => neighbour,
        all: listed,
        where: listed,
        remote: async (key) => (key.startsWith("plan ") ? undefined : "forbidden"),
      };

      const status = operator.status(resource);
      expect(status.reason).toEqual(expect.stringMatching(/./s));
      if (status.phase === "ready") {
        expect(object.status.conditions).toContainEqual(
          expect.objectContaining({ type: "Ready", status: "True" }),
        );
        expect(object.metadata?.deletionTimestamp).not.toBe("2020-01-01T00:00:00Z");
      }

      const identity = await operator.identify(resource, reader);
      const shown = [
        ...Object.values(identity.ids),
        ...operator.cleanUp(kind.kind, identity),
        ...(await operator.details(resource, reader)).flat(),
        ...(await operator.cautions(resource, reader)),
        ...(operator.retrying.ownPolicy?.describe(resource).flat() ?? []),
        operator.facts(resource).externalId ?? "",
        (await operator.diagnose(resource, reader))?.summary ?? "",
      ];
      for (const line of shown) expect(line).toEqual(expect.not.stringMatching(/undefined|\[object/));
      await operator.retrying.assess(resource, { reader, recreate: false });

      const { ending, writes } = await simulateAbandon(resource, reader);
      endings.push(ending);
      // These operators restore their finalizers, so each write is tied to the version that was read.
      for (const { step, object } of writes) {
        const version = object.metadata?.resourceVersion;
        if (step.action === "delete") expect(step.options.resourceVersion).toBe(version);
        else expect(step.patch[1]).toEqual({ op: "test", path: "/metadata/resourceVersion", value: version });
      }
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 500 });
  expect(endings.filter((ending) => ending === "let go").length).toBeGreaterThan(endings.length / 3);
});
