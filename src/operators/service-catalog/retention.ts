import { inNamespace, svcat } from "../../base/advice.ts";
import { textAt } from "../../base/values.ts";
import { annotationOf, isTerminating, nameOf, namespaceOf, withAnnotations } from "../../k8s/objects.ts";
import { addFinalizer, removeFinalizers, setAnnotations, unchanged } from "../../k8s/patch.ts";
import type { Subject } from "../interface/kinds.ts";
import { type DeletionPolicy, deletionPolicyKey, type Retention } from "../interface/retention.ts";
import { done, patchStep, patchUnchanged, type Step } from "../interface/steps.ts";
import { abandonAdvice } from "../shared/deletion-advice.ts";
import { argumentsFor, labelFor, retryAdvice } from "../shared/naming.ts";
import { finalizer, instanceKind } from "./kinds.ts";
import {
  hasFailed,
  hasFinalizer,
  isAtRest,
  isProvisionCallOut,
  isProvisioned,
  withBrokerMessage,
} from "./state.ts";

// The controller calls the broker about a deletion only while its finalizer is there, and never puts it back.

function retain(resource: Subject): Step {
  const { object } = resource;
  const patch = [
    ...removeFinalizers(object, finalizer),
    ...setAnnotations(object, { [deletionPolicyKey]: "retain" }),
  ];
  if (patch.length === 0) return done;
  // Until then the controller needs the finalizer, to clean up after a provision that half worked.
  if (!isProvisioned(object)) {
    if (!hasFailed(object)) return { action: "wait", for: "the provision to end" };
    return {
      action: "refuse",
      reason: withBrokerMessage(
        `${labelFor(resource)} failed to provision, and cannot be retained until it has`,
        object,
      ),
      advice: [retryAdvice(resource, "Mend the cause and try again:")],
    };
  }
  return patchUnchanged(instanceKind, object, "remove the finalizer", patch);
}

function stopRetaining(resource: Subject): Step {
  const { object } = resource;
  const annotate = [...unchanged(object), ...setAnnotations(object, { [deletionPolicyKey]: "delete" })];
  if (hasFinalizer(object)) {
    if (annotationOf(object, deletionPolicyKey) !== "retain") return done;
    if (isProvisionCallOut(object)) return { action: "wait", for: "the broker to answer the provision" };
    return patchStep(instanceKind, object, "withdraw the request to retain it", annotate);
  }
  // A stalled orphan mitigation would take the finalizer as its cue, and delete the service.
  if (!isAtRest(object)) {
    return {
      action: "refuse",
      reason: `${labelFor(resource)} stays retained: until it is ready and idle, the finalizer could set off its deletion`,
      advice: [{ say: "See what it is doing:", run: svcat("doctor", ...argumentsFor(resource)) }],
    };
  }
  return patchStep(instanceKind, object, "restore the finalizer", [
    ...annotate,
    addFinalizer(object, finalizer),
  ]);
}

/** Kubernetes cannot take a deletion back, but until the broker has carried it out the service can be saved. */
function tooLate(resource: Subject, policy: DeletionPolicy): Step {
  const { object } = resource;
  const reason = `${labelFor(resource)} is already scheduled for deletion, so it takes no deletion policy`;
  const isBeingDeleted = textAt(object, "status.currentOperation") === "Deprovision";
  if (policy === "delete" || !hasFinalizer(object) || !isProvisioned(object)) {
    const run = svcat("doctor", ...argumentsFor(resource));
    return { action: "refuse", reason, advice: [{ say: "See how far that has got:", run }] };
  }
  return {
    action: "refuse",
    reason: isBeingDeleted
      ? `${reason}; the broker has been asked to delete its service, which can be saved only if that fails`
      : `${reason}, but its service can still be saved`,
    advice: [
      abandonAdvice(resource, "Do not unbind. Let go of it, keeping the Secrets of its bindings:"),
      { say: "Then take it back:", run: svcat("adopt", nameOf(object), ...inNamespace(namespaceOf(object))) },
    ],
  };
}

export const retention: Retention = {
  next(resource, policy) {
    if (resource.kind !== instanceKind) {
      return {
        action: "refuse",
        reason: `only an instance has a deletion policy, and ${labelFor(resource)} is not one`,
      };
    }
    if (isTerminating(resource.object)) return tooLate(resource, policy);
    return policy === "retain" ? retain(resource) : stopRetaining(resource);
  },

  requested: (manifest) => withAnnotations(manifest, { [deletionPolicyKey]: "retain" }),
};
