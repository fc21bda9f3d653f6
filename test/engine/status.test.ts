import { expect, test } from "vitest";
import { serviceCatalog as operator } from "../../src/operators/service-catalog/index.ts";
import { clusterScope, instanceKind } from "../../src/operators/service-catalog/kinds.ts";

const live = { generation: 3 };
const terminating = { generation: 3, deletionTimestamp: "2020-01-01T00:00:00Z" };

function phaseOf(kind, metadata, reason, status) {
  const conditions = [{ type: "Ready", status: "False", reason }];
  return operator.status({ operator, kind, object: { metadata, status: { ...status, conditions } } }).phase;
}

test("an error about an earlier request is not held against an update or a deletion", () => {
  const phases = [2, 3].map((observedGeneration) =>
    [live, terminating].map((metadata) =>
      phaseOf(instanceKind, metadata, "ErrorWithParameters", { observedGeneration }),
    ),
  );
  expect(phases).toEqual([
    ["working", "working"],
    ["retrying", "retrying"],
  ]);
});

test("a deletion that has nothing left to do is not failing", () => {
  const neverProvisioned = { observedGeneration: 3, deprovisionStatus: "NotRequired" };
  expect(phaseOf(instanceKind, terminating, "ReferencesNonexistentServiceClass", neverProvisioned)).toBe(
    "working",
  );
  expect(phaseOf(clusterScope.broker, terminating, "DeletedClusterServiceBrokerSuccessfully", {})).toBe(
    "working",
  );
});
