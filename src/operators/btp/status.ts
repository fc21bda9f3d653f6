import { isTrueAt, textAt } from "../../base/values.ts";
import { conditionOf, isTerminating, type KubeObject, nameOf } from "../../k8s/objects.ts";
import type { Facts } from "../interface/describe.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Phase, Status } from "../interface/status.ts";
import { notSeenYet } from "../shared/objects.ts";
import { isBeingAdopted } from "./adoption/gates.ts";
import {
  awaitsSharing,
  describesLatestRequest,
  isAtRest,
  isUpdateForced,
  runningOperation,
} from "./conditions.ts";
import { instanceKind } from "./kinds.ts";
import { formerPlanOf, requestedPlanOf } from "./plan-in-force.ts";
import { instanceOf } from "./references.ts";
import { isRotatedOut } from "./rotated-out.ts";
import { isIdHidden, serviceIdOf } from "./service-id.ts";

export function status(subject: Subject): Status {
  const { object } = subject;
  if (isTerminating(object)) return operationStatus(subject);
  if (isIdHidden(subject)) return { phase: "failed", reason: "AbandonInterrupted" };
  if (isBeingAdopted(object)) return { phase: "working", reason: "Adopting" };
  const last = operationStatus(subject);
  if (last.phase !== "ready") return last;
  return isRotatedOut(object) ? { ...last, reason: "RotatedOut" } : (sharingStatus(object) ?? last);
}

/** `Ready` stays true through a failed update or deletion, so the last operation, `Succeeded`, decides. */
export function operationStatus(subject: Subject): Status {
  const { kind, object } = subject;
  const ready = conditionOf(object, "Ready");
  const last = conditionOf(object, "Succeeded");
  if (ready?.reason === "NotFound" && !last && !isTerminating(object)) {
    return { phase: "failed", reason: ready.reason, message: ready.message, since: ready.since };
  }
  if (!last) return notSeenYet(object);

  const reported = { reason: last.reason ?? "Unknown", message: last.message, since: last.since };
  if (!describesLatestRequest(object)) {
    // After a failed creation the operator skips every pass, deletion included, until its delay is over.
    if (reported.reason === "CreateFailed") return { ...reported, phase: "retrying" };
    const isBusy = runningOperation(object) !== undefined && !isTerminating(object);
    return isBusy ? { ...reported, phase: "working" } : notSeenYet(object);
  }
  if (last.status === "True") {
    const isSettled = ready?.status === "True" && !isTerminating(object) && !isUpdateForced(object);
    return isSettled ? { ...reported, phase: "ready", reason: "Ready" } : notSeenYet(object);
  }
  // After a 429 the operator reports progress, and then takes the instance for finished.
  if (kind === instanceKind && reported.reason === "UpdateInProgress" && isAtRest(object)) {
    const message = "Service Manager was too busy to take the update";
    return { ...reported, phase: "failed", reason: "UpdateDropped", message };
  }
  const hasFailed = reported.reason.endsWith("Failed");
  return { ...reported, phase: hasFailed ? phaseAfterFailure(subject, reported.reason) : "working" };
}

/** The operator leaves alone what exists in Service Manager and has no operation running. */
function phaseAfterFailure(subject: Subject, reason: string): Phase {
  const { kind, object } = subject;
  const triesAgain =
    isTerminating(object) ||
    isUpdateForced(object) ||
    runningOperation(object) !== undefined ||
    serviceIdOf(subject) === undefined ||
    // No access to Service Manager, or a binding's Secret that could not be written.
    reason === "Failed" ||
    (kind !== instanceKind && reason === "UpdateFailed");
  return triesAgain ? "retrying" : "failed";
}

/** Sharing has a condition of its own, which stays after `spec.shared` is taken back. */
function sharingStatus(instance: KubeObject): Status | undefined {
  const { reason = "", message, since } = conditionOf(instance, "Shared") ?? {};
  if (reason === "ShareNotSupported" && isTrueAt(instance, "spec.shared"))
    return { phase: "failed", reason, message, since };
  if (!awaitsSharing(instance)) return undefined;
  return reason.endsWith("Failed") ? { phase: "retrying", reason, message, since } : notSeenYet(instance);
}

export function facts(subject: Subject): Facts {
  const { kind, object } = subject;
  const externalId = serviceIdOf(subject);
  if (kind !== instanceKind) {
    const secretName = textAt(object, "spec.secretName") ?? nameOf(object);
    return { instance: instanceOf(object), secretName, externalId };
  }
  const former = formerPlanOf(object);
  return {
    className: textAt(object, "spec.serviceOfferingName"),
    planName: former ?? requestedPlanOf(object),
    requestedPlanName: former && requestedPlanOf(object),
    externalId,
  };
}
