import { isDeepStrictEqual } from "node:util";
import type { Json } from "../http.ts";
import { Blocked, backOff, type Context, Crash, Retry } from "./context.ts";
import { applied, begin, keepPolling, notApplied, observeGeneration } from "./instance-outcomes.ts";
import { isAmbiguous, type Outcome } from "./osb.ts";
import { gatherParameters } from "./parameters.ts";
import {
  instancePath,
  namespaceId,
  type Offering,
  offeringOf,
  planIdIn,
  planOf,
  planProperties,
  platformContext,
  resolveReferences,
} from "./references.ts";
import { describe } from "./scope.ts";
import { isTrue, saveStatus, setCondition } from "./status.ts";

/** Brings the broker's service in line with the spec: a provision the first time, an update after that. */
export async function provisionOrUpdate(context: Context, instance: Json): Promise<void> {
  const { status, metadata } = instance;
  const isSettled = isTrue(instance, "Ready") || isTrue(instance, "Failed");
  if (isSettled && status.observedGeneration >= metadata.generation) return;
  if (isBackingOff(context, instance)) return;
  observeGeneration(instance);
  if (await resolveReferences(context, instance)) return;

  const operation = status.provisionStatus === "Provisioned" ? "Update" : "Provision";
  const offering = await offeringOf(context, instance);
  const plan = planOf(context, instance);
  if (operation === "Provision" || plan.spec.externalID !== planIdIn(status.externalProperties)) {
    for (const entry of [plan, offering.serviceClass]) refuseWithdrawn(entry);
  }
  const { values, properties } = await gatherParameters(context, instance);
  if (operation === "Update" && !status.externalProperties) {
    throw new Crash("it is marked as provisioned, but has no status.externalProperties");
  }
  const wanted = { ...properties, ...planProperties(plan) };
  if (!status.currentOperation || !isDeepStrictEqual(status.inProgressProperties, wanted)) {
    return begin(context, instance, operation, wanted);
  }
  if (operation === "Provision" && status.deprovisionStatus !== "Required") {
    status.deprovisionStatus = "Required";
    return saveStatus(context, instance);
  }
  try {
    await (operation === "Update" ? update : provision)(context, instance, offering, values);
  } finally {
    const { memory, pace } = context;
    memory.calls.notBefore = Date.now() + backOff(pace, pace.retry, memory.calls.count++);
  }
}

function isBackingOff({ memory, revisit }: Context, { metadata: { generation } }: Json): boolean {
  if (memory.calls.generation !== generation) memory.calls = { generation, count: 0, notBefore: 0 };
  const delay = memory.calls.notBefore - Date.now();
  if (delay > 0) revisit(delay);
  return delay > 0;
}

function refuseWithdrawn(entry: Json): void {
  if (!entry.status?.removedFromBrokerCatalog) return;
  const reason = `ReferencesDeleted${entry.kind.replace("Cluster", "")}`;
  throw new Blocked(reason, `${describe(entry)} has been deleted; cannot provision.`);
}

async function provision(
  context: Context,
  instance: Json,
  offering: Offering,
  parameters?: Json,
): Promise<void> {
  const platform = platformContext(instance);
  const body = {
    service_id: offering.serviceClass.spec.externalID,
    plan_id: planIdIn(instance.status.inProgressProperties),
    organization_guid: platform.clusterid,
    space_guid: await namespaceId(context, instance),
    parameters,
    context: platform,
  };
  const call = (): Promise<Outcome> =>
    offering.call("PUT", `${instancePath(instance)}?accepts_incomplete=true`, body);
  const outcome = await call();
  const meanwhile = structuredClone(context.store.latest(instance));
  const { uid, resourceVersion } = instance.metadata;
  await recordProvision(context, instance, offering, outcome);

  // A write during the call queues the instance again, and the real controller often reads it from a
  // cache that has yet to see the result. The stand-in always does.
  const { metadata } = meanwhile ?? {};
  if (meanwhile && metadata.uid === uid && metadata.resourceVersion !== resourceVersion) {
    if (!metadata.deletionTimestamp)
      await recordProvision({ ...context, knownStatus: undefined }, meanwhile, offering, await call());
  }
}

function recordProvision(
  context: Context,
  instance: Json,
  { title }: Offering,
  outcome: Outcome,
): Promise<void> {
  const { status, body, error, timedOut } = outcome;
  if (!error) {
    if (body.dashboard_url) instance.status.dashboardURL = body.dashboard_url;
    return status === 202
      ? keepPolling(context, instance, "Provision", body)
      : applied(context, instance, "Provision");
  }
  if (status === 0 && !timedOut) {
    const message = `The provision call failed and will be retried: Error communicating with broker for provisioning: ${error}`;
    return unreachable(context, instance, "ErrorCallingProvision", message);
  }
  return notApplied(context, instance, {
    reason: timedOut ? "ErrorCallingProvision" : "ProvisionCallFailed",
    message: timedOut
      ? `Communication with the ClusterServiceBroker timed out; operation will be retried: ${error}`
      : `Error provisioning ServiceInstance of ${title}: ${error}`,
    final: status === 400 ? "ClusterServiceBrokerReturnedFailure" : undefined,
    mitigate: isAmbiguous(outcome),
  });
}

async function update(
  context: Context,
  instance: Json,
  offering: Offering,
  parameters: Json = {},
): Promise<void> {
  const { externalProperties: before, inProgressProperties: after } = instance.status;
  const serviceId = offering.serviceClass.spec.externalID;
  const { status, body, error } = await offering.call(
    "PATCH",
    `${instancePath(instance)}?accepts_incomplete=true`,
    {
      service_id: serviceId,
      plan_id: planIdIn(after) === planIdIn(before) ? undefined : planIdIn(after),
      parameters: after.parameterChecksum === before.parameterChecksum ? undefined : parameters,
      context: platformContext(instance),
      previous_values: { plan_id: before.clusterServicePlanExternalID || undefined, service_id: serviceId },
    },
  );
  if (!error) {
    return status === 202
      ? keepPolling(context, instance, "Update", body)
      : applied(context, instance, "Update");
  }
  if (status === 0) {
    const message = `The update call failed and will be retried: Error communicating with broker for updating: ${error}`;
    return unreachable(context, instance, "ErrorCallingUpdateInstance", message);
  }
  const reason = "UpdateInstanceCallFailed";
  const final = status === 400 ? reason : undefined;
  const message = `ServiceBroker returned a failure for update call; update will ${final ? "not " : ""}be retried: ${error}`;
  return notApplied(context, instance, { reason, message, final });
}

async function unreachable(
  context: Context,
  instance: Json,
  reason: string,
  message: string,
): Promise<never> {
  setCondition(instance, "Ready", "False", reason, message);
  await saveStatus(context, instance);
  throw new Retry();
}
