import { isTrueAt, numberAt, textAt } from "../../base/values.ts";
import { type Condition, conditionOf, isTerminating, type KubeObject } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Phase, Status } from "../interface/status.ts";
import { isMitigating } from "./state.ts";

const creating = [
  "ProvisionRequestInFlight",
  "Provisioning",
  "UpdateInstanceRequestInFlight",
  "UpdatingInstance",
  "BindingRequestInFlight",
  "Binding",
];
const deleting = [
  "DeprovisionRequestInFlight",
  "Deprovisioning",
  "DeprovisionedSuccessfully",
  "UnbindingRequestInFlight",
  "Unbinding",
  "UnboundSuccessfully",
  "DeletedClusterServiceBrokerSuccessfully",
  "DeletedSuccessfully",
];
/** Waiting for something else to finish, which is no error. */
const queued = [
  "ErrorInstanceNotReady",
  "ErrorAsyncOperationInProgress",
  "DeprovisionBlockedByExistingCredentials",
  "ServiceBindingsDeletion",
];
const underWay = new Set([...creating, ...deleting, ...queued]);

const unseen: Status = {
  phase: "working",
  reason: "Pending",
  message: "waiting for the controller",
  unseen: true,
};

/** Until the controller acts on a request, the conditions still describe the one before it. */
export function statusOf({ kind, object }: Subject): Status {
  const ready = conditionOf(object, "Ready");
  const failed = trueCondition(object, "Failed");
  const seen =
    numberAt(
      object,
      kind.role === "instance" ? "status.observedGeneration" : "status.reconciledGeneration",
    ) ?? 0;
  const isCurrent = seen >= (numberAt(object, "metadata.generation") ?? 0);
  const operation = textAt(object, "status.currentOperation");
  const mitigating = isMitigating(object);
  // A binding's generation is recorded only at the end of an operation; an instance's as soon as it is taken up.
  const errorIsOld =
    kind.role === "instance" &&
    !isCurrent &&
    !mitigating &&
    operation !== "Deprovision" &&
    !isTrueAt(object, "status.asyncOpInProgress");
  const unfinished = (condition: Condition): Status => {
    const status = ongoing(object, condition);
    return status.phase === "retrying" && errorIsOld ? unseen : status;
  };

  if (isTerminating(object)) {
    if (hasGivenUpDeleting(object))
      return { ...from("failed", failed ?? ready), message: ready?.message ?? failed?.message };
    const leftOver =
      ready?.status === "True" || (failed !== undefined && !isCurrent && operation === undefined);
    if (ready === undefined || leftOver) return unseen;
    return isCurrent && hasNoService(object) ? from("working", ready) : unfinished(ready);
  }

  // A failed binding or instance is cleaned up at the broker first, but the failure is final already.
  if (failed && (isCurrent || kind.role === "binding") && (operation === undefined || mitigating)) {
    // That the controller stopped trying says nothing of what went wrong.
    const timedOut = failed.reason === "ErrorReconciliationRetryTimeout" && ready?.status !== "True";
    if (timedOut && ready)
      return from(
        "failed",
        ready.reason === "OrphanMitigationFailed" ? ready : { ...failed, message: ready.message },
      );
    return {
      ...from("failed", failed),
      reason: ready?.reason === "BindCallFailed" ? ready.reason : (failed.reason ?? "Failed"),
    };
  }
  if (ready?.status === "True" && isCurrent) return { ...from("ready", ready), reason: "Ready" };
  if (ready === undefined || ready.status === "True" || (failed && operation === undefined)) {
    return unseen;
  }
  return unfinished(ready);
}

/** The broker has deleted the instance's service, or was never asked for one. */
export function hasNoService(instance: KubeObject): boolean {
  return ["Succeeded", "NotRequired"].includes(textAt(instance, "status.deprovisionStatus") ?? "");
}

function hasGivenUpDeleting(object: KubeObject): boolean {
  return (
    textAt(object, "status.deprovisionStatus") === "Failed" ||
    textAt(object, "status.unbindStatus") === "Failed"
  );
}

function ongoing(object: KubeObject, ready: Condition): Status {
  // During orphan mitigation only this condition holds what the broker said.
  const mitigation = trueCondition(object, "OrphanMitigation");
  if (mitigation) return from("retrying", ready.status === "Unknown" ? ready : mitigation);
  if (ready.reason === "OrphanMitigationSuccessful") {
    return {
      ...from("working", ready),
      message: "the failed attempt was cleaned up, and the controller will try again",
    };
  }
  return from(underWay.has(ready.reason ?? "") ? "working" : "retrying", ready);
}

function trueCondition(object: KubeObject, type: string): Condition | undefined {
  const condition = conditionOf(object, type);
  return condition?.status === "True" ? condition : undefined;
}

function from(phase: Phase, condition: Condition | undefined): Status {
  return {
    phase,
    reason: condition?.reason ?? "Unknown",
    message: condition?.message,
    since: condition?.since,
  };
}
