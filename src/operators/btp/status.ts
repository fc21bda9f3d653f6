import { isTrueAt, numberAt, objectsAt, textAt } from "../../base/values.ts";
import { conditionOf, isTerminating, type KubeObject, nameOf } from "../../k8s/objects.ts";
import type { Facts } from "../interface/describe.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Phase, Status } from "../interface/status.ts";
import { isLatestGeneration, notSeenYet } from "../shared/objects.ts";
import { instanceKind, instanceOf } from "./kinds.ts";

/** `Ready` stays true through a failed update or deletion, so the last operation, `Succeeded`, decides. */
export function status(resource: Subject): Status {
  const { object } = resource;
  const ready = conditionOf(object, "Ready");
  const last = conditionOf(object, "Succeeded");
  if (ready?.reason === "NotFound" && !last && !isTerminating(object)) {
    return { phase: "failed", reason: ready.reason, message: ready.message, since: ready.since };
  }
  if (!last) return notSeenYet(object);

  const said = { reason: last.reason ?? "Unknown", message: last.message, since: last.since };
  if (!describesLatestRequest(object)) {
    // After a failed creation the operator skips every pass, deletion included, until its delay is over.
    if (said.reason === "CreateFailed") return { ...said, phase: "retrying" };
    const isBusy = runningOperation(object) !== undefined && !isTerminating(object);
    return isBusy ? { ...said, phase: "working" } : notSeenYet(object);
  }
  if (last.status === "True") {
    const isSettled = ready?.status === "True" && !isTerminating(object) && !isUpdateForced(object);
    return isSettled ? { ...said, phase: "ready", reason: "Ready" } : notSeenYet(object);
  }
  return {
    ...said,
    phase: said.reason.endsWith("Failed") ? phaseAfterFailure(resource, said.reason) : "working",
  };
}

function describesLatestRequest(object: KubeObject): boolean {
  const last = objectsAt(object, "status.conditions").find((condition) => condition.type === "Succeeded");
  return isLatestGeneration(object, numberAt(last, "observedGeneration"));
}

/** The operator leaves alone what exists in Service Manager and has no operation running. */
function phaseAfterFailure(resource: Subject, reason: string): Phase {
  const { kind, object } = resource;
  const triesAgain =
    isTerminating(object) ||
    isUpdateForced(object) ||
    runningOperation(object) !== undefined ||
    facts(resource).externalId === undefined ||
    // No access to Service Manager, or a binding's Secret that could not be written.
    reason === "Failed" ||
    (kind !== instanceKind && reason === "UpdateFailed");
  return triesAgain ? "retrying" : "failed";
}

/** After a 429 the operator reports progress, and then takes the instance for finished. */
export function isUpdateDropped(subject: Subject): boolean {
  const { kind, object } = subject;
  const isIdle = runningOperation(object) === undefined && !isUpdateForced(object) && !isTerminating(object);
  return kind === instanceKind && isIdle && status(subject).reason === "UpdateInProgress";
}

export function isUpdateForced(object: KubeObject): boolean {
  return isTrueAt(object, "status.forceReconcile");
}

/** `create`, `update` or `delete`. */
export function runningOperation(object: KubeObject): string | undefined {
  return textAt(object, "status.operationURL") && textAt(object, "status.operationType");
}

export function facts({ kind, object }: Subject): Facts {
  if (kind === instanceKind) {
    return {
      className: textAt(object, "spec.serviceOfferingName"),
      planName: textAt(object, "spec.servicePlanName"),
      externalId: textAt(object, "status.instanceID"),
    };
  }
  return {
    instance: instanceOf(object),
    secretName: textAt(object, "spec.secretName") ?? nameOf(object),
    externalId: textAt(object, "status.bindingID"),
  };
}
