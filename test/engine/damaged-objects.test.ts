import fc from "fast-check";
import { expect, test } from "vitest";
import { isObject } from "../../src/base/values.ts";
import { columnsFor } from "../../src/commands/get/service-columns.ts";
import { findingLines } from "../../src/commands/views/findings.ts";
import { diagnose } from "../../src/engine/diagnose.ts";
import { summarize } from "../../src/engine/summaries.ts";
import { judge } from "../../src/engine/wait.ts";
import { finalizersOf, isTerminating } from "../../src/k8s/objects.ts";
import { serviceCatalog as operator } from "../../src/operators/service-catalog/index.ts";
import { renderDetails } from "../../src/render/details.ts";
import { renderTable } from "../../src/render/table.ts";
import { findingsOf } from "../../src/usecases/doctor/findings.ts";
import { simulateAbandon } from "../support/abandon-model.ts";
import { damaged } from "../support/damaged.ts";

const OURS = "kubernetes-incubator/service-catalog";
const DELETED_AT = "2020-01-01T00:00:00Z";
const one = fc.constantFrom;
const text = one("a", "b/c d");
const generation = one(1, 2);

const objects = damaged({
  metadata: {
    name: text,
    namespace: text,
    uid: text,
    generation,
    deletionTimestamp: one(undefined, DELETED_AT),
    finalizers: fc.shuffledSubarray([OURS, "example.com/backup", "orphan"]),
    ownerReferences: [{ kind: text, name: text, uid: text, controller: fc.boolean() }],
    annotations: { "kubectl-svcat/deletion-policy": one("retain", "delete") },
  },
  spec: {
    url: one("https://user:pass@broker.test/", "-x"),
    externalID: text,
    externalName: text,
    clusterServiceBrokerName: text,
    clusterServiceClassRef: { name: text },
    clusterServicePlanRef: { name: text },
    instanceRef: { name: text },
    authInfo: { basic: { secretRef: { name: text, namespace: text } } },
    externalMetadata: { costs: [{ amount: { usd: one(9, 0.5) }, unit: one("MONTHLY") }] },
  },
  status: {
    observedGeneration: generation,
    reconciledGeneration: generation,
    currentOperation: one(undefined, "Provision", "Deprovision"),
    asyncOpInProgress: fc.boolean(),
    orphanMitigationInProgress: fc.boolean(),
    deprovisionStatus: one("Required", "Failed"),
    conditions: [
      {
        type: one("Ready", "Failed", "OrphanMitigation"),
        status: one("True", "False", "Unknown"),
        reason: one("Provisioning", "DeprovisionCallFailed", "ErrorInstanceNotReady", "ErrorWithParameters"),
        message: text,
        lastTransitionTime: one(DELETED_AT),
      },
    ],
  },
}).filter(isObject);

function readerOf(neighbour) {
  const listed = async () => (typeof neighbour === "object" ? [neighbour] : (neighbour ?? []));
  return { now: Date.parse("2021-01-01"), find: async () => neighbour, all: listed, where: listed };
}

const situations = fc
  .tuple(one(...operator.kinds), objects, fc.oneof(objects, one(undefined, "forbidden")))
  .map(([kind, object, neighbour]) => ({
    resource: { operator, kind, object },
    reader: readerOf(neighbour),
  }));

test("any Service Catalog object can be listed, diagnosed and identified as harmless text", async () => {
  const surface = { width: 80, paint: (_, plain) => plain };
  const io = { formatCommand: ({ args }) => args.join(" ") };
  const property = fc.asyncProperty(situations, async ({ resource, reader }) => {
    const columns = columnsFor(resource.kind.role, () => reader.now, { operator: true, cause: false });
    const findings = findingsOf([await diagnose(resource, reader)], 1000);
    const shown =
      (await renderTable(columns, [summarize(resource, false)], surface)) +
      (await renderDetails(
        [
          { fields: await operator.details(resource, reader) },
          { lines: findings.flatMap((finding) => findingLines(io, finding, {})) },
          { lines: operator.cleanUp(resource.kind.kind, await operator.identify(resource, reader)) },
        ],
        surface,
      ));
    expect(shown).not.toMatch(/undefined|NaN|\[object|user:pass/);
    expect(shown).not.toContain("\u001b");
  });
  await fc.assert(property, { seed: 3, numRuns: 1000 });
});

test("an object is ready only with Ready=True, and never while it is being deleted", () => {
  const property = fc.property(situations, ({ resource }) => {
    if (judge(resource, "ready") !== "done") return;
    const { metadata, status } = resource.object;
    expect(status.conditions).toContainEqual(expect.objectContaining({ type: "Ready", status: "True" }));
    expect(metadata?.deletionTimestamp).not.toBe(DELETED_AT);
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});

test("abandoning ends with the object let go, never deletes under the finalizer, and removes no other", async () => {
  const endings = [];
  const property = fc.asyncProperty(situations, async ({ resource, reader }) => {
    const { ending, writes } = await simulateAbandon(resource, reader);
    endings.push(ending);
    for (const { step, object } of writes) {
      if (step.action === "delete" && !isTerminating(object))
        expect(finalizersOf(object)).not.toContain(OURS);
    }
    // Only the garbage collector is ever waited for, and nothing is refused.
    if (ending !== "let go") expect([ending, resource.kind.kind]).toEqual(["wait", "ClusterServiceBroker"]);
  });
  await fc.assert(property, { seed: 3, numRuns: 1000 });
  expect(endings).toContain("wait");
});
