import type { Json } from "../http.ts";
import { backOff, type Context, Retry } from "./context.ts";
import {
  clearOperation,
  dropFinalizer,
  hasTriedTooLong,
  removeCondition,
  saveStatus,
  setCondition,
  startOperation,
} from "./status.ts";

export type Operation = "Provision" | "Update" | "Deprovision";

const WORDS = {
  Provision: { sent: "ProvisionRequestInFlight", running: "Provisioning", verb: "provisioned" },
  Update: { sent: "UpdateInstanceRequestInFlight", running: "UpdatingInstance", verb: "updated" },
  Deprovision: { sent: "DeprovisionRequestInFlight", running: "Deprovisioning", verb: "deprovisioned" },
};

export interface Failure {
  reason: string;
  message: string;
  /** The reason of the Failed condition, when the controller will not try again. */
  final?: string;
  /** The broker may have made the service, and is told to delete it. */
  mitigate?: boolean;
}

export function observeGeneration(instance: Json): void {
  if (instance.status.observedGeneration === instance.metadata.generation) return;
  instance.status.observedGeneration = instance.metadata.generation;
  removeCondition(instance, "Failed");
}

export function begin(
  context: Context,
  instance: Json,
  operation: Operation,
  properties: Json,
): Promise<void> {
  startOperation(instance, operation, properties);
  if (operation === "Provision") instance.status.deprovisionStatus = "Required";
  const message = `${operation} request for ServiceInstance in-flight to Broker`;
  setCondition(instance, "Ready", "False", WORDS[operation].sent, message);
  context.memory.polls.count = 0;
  return saveStatus(context, instance);
}

export function keepPolling(
  context: Context,
  instance: Json,
  operation: Operation,
  reply: Json,
): Promise<void> {
  const { running, verb } = WORDS[operation];
  const detail = reply.state && reply.description ? ` (${reply.description})` : "";
  setCondition(instance, "Ready", "False", running, `The instance is being ${verb} asynchronously${detail}`);
  instance.status.asyncOpInProgress = true;
  if (reply.operation) instance.status.lastOperation = reply.operation;
  schedulePoll(context);
  return saveStatus(context, instance);
}

export function schedulePoll({ memory: { polls }, pace, revisit }: Context): void {
  const delay = backOff(pace, pace.poll, polls.count++);
  polls.notBefore = Date.now() + delay;
  revisit(delay);
}

export function applied(context: Context, instance: Json, operation: Operation): Promise<void> {
  const { status } = instance;
  const reason = operation === "Provision" ? "ProvisionedSuccessfully" : "InstanceUpdatedSuccessfully";
  setCondition(instance, "Ready", "True", reason, `The instance was ${WORDS[operation].verb} successfully`);
  status.externalProperties = status.inProgressProperties;
  status.provisionStatus = "Provisioned";
  status.reconciledGeneration = status.observedGeneration;
  clearOperation(instance);
  return saveStatus(context, instance);
}

export async function notApplied(context: Context, instance: Json, failure: Failure): Promise<never> {
  const { reason, message, final, mitigate } = failure;
  const { status } = instance;
  setCondition(instance, "Ready", "False", reason, message);
  if (final) setCondition(instance, "Failed", "True", final, message);
  if (mitigate) {
    const notice =
      "The instance provision call failed with an ambiguous error; " +
      "attempting to deprovision the instance in order to mitigate an orphaned resource";
    setCondition(instance, "OrphanMitigation", "True", reason, message);
    setCondition(instance, "Ready", "False", "StartingInstanceOrphanMitigation", notice);
    status.orphanMitigationInProgress = true;
  } else if (status.currentOperation === "Provision") status.deprovisionStatus = "NotRequired";
  if (final && !mitigate) clearOperation(instance);
  return stopPollingAndRetry(context, instance);
}

export async function deprovisioned(context: Context, instance: Json): Promise<void> {
  const { status } = instance;
  const wasMitigating = status.orphanMitigationInProgress;
  const [reason, message] = wasMitigating
    ? ["OrphanMitigationSuccessful", "Orphan mitigation was completed successfully"]
    : ["DeprovisionedSuccessfully", "The instance was deprovisioned successfully"];
  endMitigation(instance);
  setCondition(instance, "Ready", "False", reason, message);
  clearOperation(instance);
  delete status.externalProperties;
  Object.assign(status, { provisionStatus: "NotProvisioned", deprovisionStatus: "Succeeded" });
  await saveStatus(context, instance);
  if (!wasMitigating) await dropFinalizer(context, instance);
}

export function notDeprovisioned(context: Context, instance: Json, message: string): Promise<never> {
  setCondition(instance, "Ready", "Unknown", "DeprovisionCallFailed", message);
  if (hasTriedTooLong(instance)) {
    const notice = "Stopping reconciliation retries because too much time has elapsed";
    if (instance.status.orphanMitigationInProgress) {
      setCondition(
        instance,
        "Ready",
        "Unknown",
        "OrphanMitigationFailed",
        `Orphan mitigation failed: ${notice}`,
      );
    } else setCondition(instance, "Failed", "True", "ErrorReconciliationRetryTimeout", notice);
    clearOperation(instance);
    instance.status.deprovisionStatus = "Failed";
  }
  return stopPollingAndRetry(context, instance);
}

export function endMitigation(instance: Json): void {
  removeCondition(instance, "OrphanMitigation");
  instance.status.orphanMitigationInProgress = false;
}

async function stopPollingAndRetry(context: Context, instance: Json): Promise<never> {
  instance.status.asyncOpInProgress = false;
  delete instance.status.lastOperation;
  await saveStatus(context, instance);
  throw new Retry();
}
