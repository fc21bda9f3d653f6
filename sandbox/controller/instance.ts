import type { Json } from "../http.ts";
import { sleep } from "../waiting.ts";
import { Blocked, type Context, Retry } from "./context.ts";
import {
  applied,
  begin,
  deprovisioned,
  endMitigation,
  keepPolling,
  notApplied,
  notDeprovisioned,
  type Operation,
  observeGeneration,
  schedulePoll,
} from "./instance-outcomes.ts";
import { provisionOrUpdate } from "./provision.ts";
import { idQuery, instancePath, offeringOf, planOf, planProperties } from "./references.ts";
import { dropFinalizer, hasFinalizer, now, saveStatus, setCondition } from "./status.ts";

/** For how long after its parameters first fail an instance's status is slow to be written, and how slow. */
const UNSETTLED = 400;
const WRITE_LAG = 60;

export async function reconcileInstance(context: Context, instance: Json): Promise<void> {
  if (!instance.status) {
    instance.status = {
      conditions: [],
      asyncOpInProgress: false,
      orphanMitigationInProgress: false,
      observedGeneration: 0,
      reconciledGeneration: 0,
      provisionStatus: "",
      deprovisionStatus: "NotRequired",
    };
    return saveStatus(context, instance);
  }
  const { metadata, status } = instance;
  try {
    if (status.asyncOpInProgress) await poll(context, instance);
    else if (metadata.deletionTimestamp || status.orphanMitigationInProgress)
      await deprovision(context, instance);
    else await provisionOrUpdate(context, instance);
  } catch (error) {
    if (!(error instanceof Blocked)) throw error;
    const ready = status.currentOperation === "Deprovision" ? "Unknown" : "False";
    setCondition(instance, "Ready", ready, error.reason, error.message);
    await saveStatus(context, instance);
    // The real controller's first retries queue up behind its rate limit, each holding an old status
    // that then overwrites whatever a client has written meanwhile.
    if (error.reason === "ErrorWithParameters") context.memory.unsettledUntil ??= Date.now() + UNSETTLED;
    if (error.reason === "ErrorWithParameters" && Date.now() < (context.memory.unsettledUntil ?? 0)) {
      await sleep(WRITE_LAG);
      await saveStatus({ ...context, knownStatus: undefined }, instance);
    }
    throw new Retry();
  }
}

async function deprovision(context: Context, instance: Json): Promise<void> {
  const { metadata, status } = instance;
  if (!hasFinalizer(instance) || status.deprovisionStatus === "Failed") return;
  if (!status.orphanMitigationInProgress) observeGeneration(instance);
  if (status.deprovisionStatus !== "Required") {
    await saveStatus(context, instance);
    return dropFinalizer(context, instance);
  }
  const bindings = context.store.list("ServiceBinding", metadata.namespace);
  if (bindings.some(({ spec }) => spec.instanceRef.name === metadata.name)) {
    const message =
      "All associated ServiceBindings must be removed before this ServiceInstance can be deleted";
    throw new Blocked("DeprovisionBlockedByExistingCredentials", message);
  }
  const offering = await offeringOf(context, instance);
  const properties = propertiesToDelete(context, instance);
  if (!properties) throw new Retry();
  if (!metadata.deletionTimestamp) status.operationStartTime ??= now();
  else if (status.currentOperation !== "Deprovision") {
    endMitigation(instance);
    return begin(context, instance, "Deprovision", properties);
  }

  const path = `${instancePath(instance)}?accepts_incomplete=true&${idQuery(offering, properties)}`;
  const { status: code, body, error } = await offering.call("DELETE", path);
  if (code === 202) return keepPolling(context, instance, "Deprovision", body);
  if (!error) return deprovisioned(context, instance);
  const failure = code
    ? "Deprovision call failed; received error response from broker"
    : `Error deprovisioning, ${offering.title}`;
  return notDeprovisioned(context, instance, `${failure}: ${error}`);
}

function propertiesToDelete(context: Context, instance: Json): Json | undefined {
  const { status } = instance;
  if (status.currentOperation || status.orphanMitigationInProgress) return status.inProgressProperties;
  if (status.provisionStatus === "Provisioned") return status.externalProperties;
  return planProperties(planOf(context, instance));
}

async function poll(context: Context, instance: Json): Promise<void> {
  const { status } = instance;
  const offering = await offeringOf(context, instance);
  const early = context.memory.polls.notBefore - Date.now();
  if (early > 0) return context.revisit(early);

  const operation: Operation = status.orphanMitigationInProgress ? "Deprovision" : status.currentOperation;
  const query = idQuery(offering, status.inProgressProperties);
  if (status.lastOperation) query.set("operation", status.lastOperation);
  query.sort();
  const {
    status: code,
    body,
    error,
  } = await offering.call("GET", `${instancePath(instance)}/last_operation?${query}`);
  const isDeleting = operation === "Deprovision";

  if (isDeleting && (code === 410 || body.state === "succeeded")) return deprovisioned(context, instance);
  if (error) {
    setCondition(
      instance,
      "Ready",
      "False",
      "ErrorPollingLastOperation",
      `Error polling last operation: ${error}`,
    );
    schedulePoll(context);
    return saveStatus(context, instance);
  }
  if (body.state === "succeeded") return applied(context, instance, operation);
  if (body.state !== "failed") return keepPolling(context, instance, operation, body);

  const message = `${operation} call failed: ${body.description ?? "(no description provided)"}`;
  if (isDeleting) return notDeprovisioned(context, instance, message);
  const reason = operation === "Provision" ? "ProvisionCallFailed" : "UpdateInstanceCallFailed";
  return notApplied(context, instance, {
    reason,
    message,
    final: reason,
    mitigate: operation === "Provision",
  });
}
