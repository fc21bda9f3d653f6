import fc from "fast-check";
import { expect, test } from "vitest";
import { crossplane } from "../../src/operators/crossplane/index.ts";
import { serviceKind } from "../../src/operators/crossplane/kinds.ts";
import { policyFields, policyOf } from "../../src/operators/crossplane/policy.ts";
import { damaged } from "../support/damaged.ts";

const one = fc.constantFrom;
const ACTIONS = ["Observe", "Create", "Update", "LateInitialize", "Delete"];

test("a change of policy takes effect, and touches no right but that to delete", () => {
  const specs = fc.record({
    managementPolicies: fc.oneof(
      fc.constant(["*"]),
      fc.subarray(ACTIONS.slice(1)).map((rest) => ["Observe", ...rest]),
    ),
    deletionPolicy: one(undefined, "Delete", "Orphan"),
  });
  const others = ({ managementPolicies: list }) =>
    ACTIONS.filter((action) => action !== "Delete" && (list.includes("*") || list.includes(action)));
  const property = fc.property(specs, one("retain", "delete"), (spec, policy) => {
    const changed = { ...spec, ...policyFields({ spec }, policy) };
    expect(policyOf({ spec: changed })).toBe(policy);
    expect(others(changed)).toEqual(others(spec));
    // The API server would drop a field that the kind lacks.
    expect(changed.deletionPolicy === undefined).toBe(spec.deletionPolicy === undefined);
  });
  fc.assert(property, { seed: 16, numRuns: 300 });
});

test("a resource that vanishes with no finalizer counts as deleted only if the provider never found it", async () => {
  const kind = serviceKind("managed", { group: "example.org", version: "v1", kind: "Db", plural: "dbs" });
  const metadata = { name: "orders", annotations: { "crossplane.io/external-name": "orders" } };
  const noEvents = { all: async () => [] };
  const stateWith = async (...conditions) =>
    (await crossplane.verifyDeletion({ kind, object: { metadata, status: { conditions } } }, noEvents)).state;

  expect(await stateWith({ type: "Synced", status: "False", reason: "ReconcileError" })).toBe("deleted");
  // It was imported, so the provider never began to create it.
  expect(await stateWith({ type: "Ready", status: "True", reason: "Available" })).toBe("unknown");
  expect(await stateWith({ type: "Ready", status: "False", reason: "Unavailable" })).toBe("unknown");
});

test("any object is read, however damaged, and though it is its own part and owner", async () => {
  const text = one("a", "b/c d");
  const reference = {
    apiVersion: one("example.org/v1", "v1"),
    kind: one("managed", "composite", "claim", "x"),
    name: text,
  };
  const objects = damaged({
    metadata: {
      name: text,
      uid: text,
      generation: one(1, 2),
      deletionTimestamp: one(undefined, "2020-01-01T00:00:00Z"),
      ownerReferences: [{ ...reference, uid: text, controller: fc.boolean() }],
      labels: { "crossplane.io/in-use": one("true", "no") },
      annotations: {
        "crossplane.io/paused": one("true", "no", "no"),
        "crossplane.io/external-name": text,
        "kubectl-svcat/abandoning": text,
      },
    },
    spec: {
      managementPolicies: [one("*", ...ACTIONS)],
      providerConfigRef: { kind: text, name: text },
      resourceRef: reference,
      claimRef: reference,
      crossplane: { resourceRefs: [reference] },
    },
    status: {
      conditions: [
        {
          type: one("Ready", "Synced"),
          status: one("True", "False"),
          message: text,
          observedGeneration: one(1, 2),
        },
      ],
    },
  }).filter((object) => typeof object === "object" && object !== null && !Array.isArray(object));
  const sibling = ({ kind }) => kinds.find((each) => each.kind === kind);
  const kinds = ["managed", "composite", "claim"].map((kind) => ({
    ...serviceKind(kind, { group: "example.org", version: "v1", kind, plural: `${kind}s`, namespaced: true }),
    sibling,
  }));

  const property = fc.asyncProperty(
    one(...kinds),
    objects,
    one("itself", undefined, "forbidden"),
    async (kind, object, other) => {
      const found = other === "itself" ? object : other;
      const listed = async () => (other === "itself" ? [object] : (other ?? []));
      const cluster = { get: async () => undefined, apiResources: async () => [] };
      const reader = {
        now: Date.parse("2021-01-01"),
        find: async () => found,
        all: listed,
        where: listed,
        remote: (_, read) => read(cluster),
      };
      const subject = { kind, object };
      const step = await crossplane.abandon(subject, reader);
      const identity = await crossplane.identify(subject, reader);
      const shown = [
        crossplane.status(subject).reason,
        ...(await crossplane.details(subject, reader)).flat(),
        ...(await crossplane.cautions(subject, reader)),
        ...crossplane.cleanUp(kind.kind, { ...identity, manifest: object }),
        JSON.stringify((await crossplane.tree(subject, reader)) ?? ""),
        (await crossplane.diagnose(subject, reader))?.summary ?? "",
      ];
      for (const line of shown) expect(line).toEqual(expect.not.stringMatching(/undefined|\[object/));
      // None of these has been paused by an abandon yet, so none may be dropped.
      expect(step.action === "refuse" || step.does.startsWith("pause it")).toBe(true);
    },
  );
  await fc.assert(property, { seed: 16, numRuns: 400 });
});
