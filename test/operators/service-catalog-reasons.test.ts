import { describe, expect, test } from "vitest";
import { diagnose, isTrouble, rootOf } from "../../src/engine/diagnose.ts";
import { serviceCatalog as operator } from "../../src/operators/service-catalog/index.ts";
import { bindingKind, clusterScope, instanceKind } from "../../src/operators/service-catalog/kinds.ts";
import { readableMessage } from "../../src/operators/shared/messages.ts";

const ready = [{ type: "Ready", status: "True" }];
const specs = new Map([
  [instanceKind, { clusterServiceClassRef: { name: "c" }, clusterServicePlanRef: { name: "p" } }],
  [bindingKind, { instanceRef: { name: "it" } }],
  [clusterScope.broker, { url: "https://broker.example" }],
  [clusterScope.class, { clusterServiceBrokerName: "it" }],
  [clusterScope.plan, {}],
]);

function objectOf(kind, conditions, { metadata = {}, status = {} } = {}) {
  return {
    metadata: { name: "it", uid: kind.kind, generation: 1, finalizers: kind.finalizers, ...metadata },
    spec: specs.get(kind),
    status: { observedGeneration: 1, reconciledGeneration: 1, conditions, ...status },
  };
}

/** Everything around the object is healthy, and it has no bindings. */
const reader = {
  now: 0,
  find: async ({ kind }) => (specs.has(kind) ? objectOf(kind, ready) : undefined),
  where: async () => [],
  all: async () => [],
};

const answer = (status) =>
  `Call failed: Status: ${status}; ErrorMessage: <nil>; Description: no; ResponseError: <nil>`;
const deleting = { metadata: { deletionTimestamp: "2020-01-01T00:00:00Z" } };
const kinds = { instance: instanceKind, binding: bindingKind, broker: clusterScope.broker };

describe("each reason of the controller has its cause and its remedy", () => {
  // biome-ignore format: a table
  test.each([
    ["instance", "ProvisionCallFailed", { message: answer(500) }, "broker-failing", /refuses or is down.*Fix the broker/],
    ["instance", "ProvisionCallFailed", { message: answer(401) }, "broker-failing", /Correct the broker's auth Secret/],
    ["instance", "ProvisionCallFailed", { message: answer(409) }, "broker-failing", /already has this ID/],
    ["instance", "ProvisionCallFailed", { failed: "ClusterServiceBrokerReturnedFailure" }, "provision-failed", /stopped trying.*retry/],
    ["instance", "ErrorCallingProvision", { message: "x509: unknown authority" }, "broker-failing", /spec.caBundle/],
    ["instance", "ErrorCallingProvision", { failed: "ErrorReconciliationRetryTimeout" }, "provision-failed", /stopped trying/],
    ["instance", "StartingInstanceOrphanMitigation", {}, "broker-failing", /Fix the broker/],
    ["instance", "OrphanMitigationFailed", { failed: "ErrorReconciliationRetryTimeout" }, "provision-failed", /half-made service/],
    ["instance", "UpdateInstanceCallFailed", { message: answer(422) }, "broker-failing", /cannot do this now/],
    ["instance", "ErrorCallingUpdateInstance", {}, "broker-failing", /Fix the broker/],
    ["instance", "ErrorPollingLastOperation", { message: answer(404) }, "broker-failing", /no such path or ID/],
    ["instance", "DeprovisionCallFailed", { ...deleting, message: answer(412) }, "broker-failing", /version of the Open Service Broker API/],
    ["instance", "InvalidDeprovisionStatus", { ...deleting, status: { deprovisionStatus: "Failed" } }, "deletion-given-up", /deletes its data.*retry/],
    ["instance", "ErrorWithParameters", {}, "parameters-unreadable", /no parameter may be given twice/],
    ["instance", "ErrorWithOriginatingIdentity", {}, "identity-unusable", /spec.userInfo/],
    ["instance", "ErrorFindingNamespaceForInstance", {}, "namespace-unreadable", /rights of its service account/],
    ["instance", "ReferencesNonexistentBroker", {}, "broker-not-loaded", /next fetch of the broker's catalog/],
    ["instance", "ReferencesNonexistentServiceClass", {}, "unknown-class-or-plan", /marketplace/],
    ["instance", "ReferencesNonexistentServicePlan", deleting, "unknown-class-or-plan", /marketplace/],
    ["instance", "ReferencesDeletedServiceClass", {}, "unknown-class-or-plan", /withdrawn/],
    ["instance", "ReferencesDeletedServicePlan", {}, "unknown-class-or-plan", /withdrawn/],
    ["binding", "BindCallFailed", {}, "broker-failing", /Fix the broker/],
    ["binding", "BindCallFailed", { failed: "ServiceBindingReturnedFailure" }, "bind-failed", /stopped trying.*retry/],
    ["binding", "FetchingBindingFailed", { failed: "FetchingBindingFailed" }, "bind-failed", /retry/],
    ["binding", "AsyncOperationTimeout", { failed: "ErrorReconciliationRetryTimeout" }, "bind-failed", /retry/],
    ["binding", "ErrorNonbindableServiceClass", { failed: "ErrorNonbindableServiceClass" }, "bind-failed", /offers no bindings.*cannot help.*unbind/],
    ["binding", "ErrorInjectingBindResult", {}, "secret-unwritable", /secretTransforms/],
    ["binding", "ErrorEjectingServiceBinding", deleting, "secret-undeletable", /protects the Secret/],
    ["binding", "UnbindCallFailed", { ...deleting, message: answer(429) }, "broker-failing", /limits its callers/],
    ["binding", "ReferencesNonexistentServicePlan", {}, "unknown-class-or-plan", /its instance's class or plan/],
    ["broker", "ErrorFetchingCatalog", { message: answer(500) }, "broker-failing", /Fix the broker at https:\/\/broker.example/],
    ["broker", "ErrorFetchingCatalog", { message: "Error getting broker auth credentials: no token" }, "broker-failing", /username and password, or token/],
    ["broker", "ErrorSyncingCatalog", {}, "broker-failing", /broker answers.*another broker/],
    ["broker", "ErrorListingClusterServicePlans", {}, "broker-failing", /controller cannot read/],
    ["broker", "Error deleting a plan.", { ...deleting, message: "ErrorDeletingClusterServicePlanError deleting" }, "catalog-undeletable", /cannot delete/],
  ])("%s: %s %j", async (noun, reason, given, code, text) => {
    const { message = "what went wrong", failed } = given;
    const last = failed === "ErrorReconciliationRetryTimeout" ? "too much time has elapsed" : message;
    const conditions = [
      { type: "Ready", status: "False", reason, message },
      ...(failed ? [{ type: "Failed", status: "True", reason: failed, message: last }] : []),
    ];
    const kind = kinds[noun];
    const diagnosis = await diagnose({ operator, kind, object: objectOf(kind, conditions, given) }, reader);

    expect([isTrouble(diagnosis), diagnosis.young]).toEqual([true, false]);
    const { cause } = rootOf(diagnosis);
    expect(cause).toMatchObject({ code, words: message });
    expect([cause.summary, ...cause.advice.flatMap(({ say, run }) => [say, run?.args[0]])].join(" ")).toMatch(text);
  });
});

test.each([
  [
    "Status: 500; ErrorMessage: <nil>; Description: disk on fire; ResponseError: <nil>",
    "acme answered 500: disk on fire",
  ],
  [
    "No: Status: 422; ErrorMessage: Busy; Description: a; b; ResponseError: <nil>",
    "acme answered 422: Busy: a; b",
  ],
  ["Status: 503; ErrorMessage: <nil>; Description: <nil>; ResponseError: <nil>", "acme answered 503"],
  [
    "Status: 502; ErrorMessage: <nil>; Description: <nil>; ResponseError: invalid character '<'",
    "acme answered 502: its reply is unreadable (invalid character '<')",
  ],
  ["connection refused", "connection refused"],
])("%s reads as a sentence", (raw, readable) => {
  expect(readableMessage(raw, "acme")).toBe(readable);
});
