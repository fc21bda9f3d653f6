import { numberAt, objectAt, textAt } from "../../base/values.ts";
import { annotationOf, conditionOf, isTerminating, type KubeObject, nameOf } from "../../k8s/objects.ts";
import type { Facts } from "../interface/describe.ts";
import type { Subject } from "../interface/kinds.ts";
import type { DeletionPolicy } from "../interface/retention.ts";
import type { Status } from "../interface/status.ts";
import { isLatestGeneration, notSeenYet } from "../shared/objects.ts";
import { bindingKeys, instanceOf } from "./binding/stored.ts";
import { externalIdOf } from "./identity.ts";
import { bindingKind, queueKind, retainableKinds, userKind } from "./kinds.ts";

export function status({ object }: Subject): Status {
  const ready = conditionOf(object, "Ready");
  // A deletion writes a condition only when it cannot reach the broker. Otherwise the old one stays.
  if (isTerminating(object))
    return {
      phase: "working",
      reason: "Deleting",
      message: ready?.status === "False" ? ready.message : undefined,
    };
  // Only success advances the observed generation, so a failure counts whichever generation it is of.
  if (ready?.status === "False") {
    return {
      phase: "retrying",
      reason: ready.reason ?? "Failed",
      message: ready.message,
      since: ready.since,
    };
  }
  return ready?.status === "True" && isLatestGeneration(object, numberAt(object, "status.observedGeneration"))
    ? { phase: "ready", reason: "Ready", since: ready.since }
    : notSeenYet(object);
}

/** Whether any pass has ever succeeded. */
export function hasDeclared(object: KubeObject): boolean {
  return (
    (numberAt(object, "status.observedGeneration") ?? 0) > 0 ||
    conditionOf(object, "Ready")?.status === "True"
  );
}

/** The CRDs have given the field a default for as long as they have had it, so without it there is no choice. */
export function deletionPolicyOf({ kind, object }: Subject): DeletionPolicy | undefined {
  const policy = retainableKinds.includes(kind) ? textAt(object, "spec.deletionPolicy") : undefined;
  return policy === "retain" || policy === "delete" ? policy : undefined;
}

export function facts(subject: Subject): Facts {
  const { kind, object } = subject;
  if (kind === bindingKind) {
    const secretName = annotationOf(object, bindingKeys.secretName);
    return { instance: instanceOf(object), secretName, externalId: externalIdOf(subject) };
  }
  const generatesSecret = kind === userKind && !objectAt(object, "spec.importCredentialsSecret");
  return {
    className: kind.noun,
    planName: kind === queueKind ? textAt(object, "spec.type") : undefined,
    secretName: generatesSecret ? `${nameOf(object)}-user-credentials` : undefined,
    externalId: externalIdOf(subject),
    deletionPolicy: deletionPolicyOf(subject),
  };
}
