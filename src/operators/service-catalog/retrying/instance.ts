import { type Advice, inNamespace, svcat } from "../../../base/advice.ts";
import { numberAt, objectsAt, textAt, tryParseJson, valueAt } from "../../../base/values.ts";
import { annotationOf, type KubeObject, nameOf, namespaceOf } from "../../../k8s/objects.ts";
import { adoptedKey } from "../../interface/adoption.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { RetryContext, RetryDecision } from "../../interface/retry.ts";
import { argumentsFor, labelFor } from "../../shared/naming.ts";
import { refusalWhileHeld, resumeCommand } from "../adoption/hold.ts";
import {
  externalIdOf,
  hasFailed,
  hasFinalizer,
  isAtRest,
  isMitigating,
  isProvisioned,
  isProvisionRejected,
  lastSuccess,
} from "../state.ts";
import { copyOf } from "./copy.ts";

export async function assessInstance(resource: Subject, retryContext: RetryContext): Promise<RetryDecision> {
  const { object } = resource;
  if (isAtRest(object)) return { verdict: "well" };
  const objection = refusalWhileHeld(object);
  if (objection) return { verdict: "refused", ...objection };
  if (isMitigating(object)) return assessMitigation(resource);
  const { recreate } = retryContext;
  if (!hasFailed(object) && !(recreate && isProvisionRejected(object))) return { verdict: "busy" };

  // Neither an update nor an instance without the finalizer can lead to a deletion.
  const isHarmless = !recreate && (isProvisioned(object) || !hasFinalizer(object));
  const why = isHarmless ? undefined : await whyItMayHoldData(object, retryContext);
  if (why !== undefined) return recreate ? refuseRecreation(resource, why) : refuseProvision(resource, why);
  if (recreate) {
    const manifest = copyOf(object, { keepId: false });
    return { verdict: "retriable", operation: "provision", attempt: { by: "replacing", manifest } };
  }
  const value = (numberAt(object, "spec.updateRequests") ?? 0) + 1;
  return {
    verdict: "retriable",
    operation: isProvisioned(object) ? "update" : "provision",
    attempt: { by: "patching", patch: [{ op: "add", path: "/spec/updateRequests", value }] },
  };
}

function assessMitigation(resource: Subject): RetryDecision {
  if (!hasFinalizer(resource.object)) {
    return {
      verdict: "refused",
      reason: `${labelFor(resource)} is what a failed adoption left, and goes no further`,
      advice: [
        {
          say: "Never put the finalizer back: that deletes the service. Instead, adopt it again:",
          run: resumeCommand(resource.object, "adopt"),
        },
      ],
    };
  }
  if (textAt(resource.object, "status.deprovisionStatus") !== "Failed") {
    return { verdict: "busy", note: "the controller is cleaning up after the failed provision" };
  }
  return {
    verdict: "refused",
    reason: `the controller gave up cleaning up after the failed provision of ${labelFor(resource)}`,
    advice: [{ say: "See what the broker said:", run: svcat("doctor", ...argumentsFor(resource)) }],
  };
}

function refuseRecreation(resource: Subject, why: string): RetryDecision {
  return {
    verdict: "refused",
    reason: `${labelFor(resource)} may hold data, since ${why}, so it is not recreated`,
    advice: isProvisioned(resource.object)
      ? [
          {
            say: "Try again under the same ID:",
            run: svcat("retry", ...argumentsFor(resource), "--recreate=false"),
          },
        ]
      : nextStepsForExistingService(resource.object),
  };
}

function refuseProvision(resource: Subject, why: string): RetryDecision {
  return {
    verdict: "refused",
    reason: `${labelFor(resource)} may hold data, since ${why}, and the controller deletes the service if a provision fails with a server error`,
    advice: nextStepsForExistingService(resource.object),
  };
}

function nextStepsForExistingService(instance: KubeObject): Advice[] {
  const words = [nameOf(instance), ...inNamespace(namespaceOf(instance))];
  return [
    {
      say: "If a service with this ID exists, let go of the object and take the service back with adopt:",
      run: svcat("deprovision", ...words, "--abandon"),
    },
    { say: "If you know that there is none:", run: svcat("touch", "instance", ...words) },
  ];
}

const generatedId = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** The webhook fills in a UUID, and no client is on record as having sent it. */
function wasGivenItsId(instance: KubeObject): boolean {
  const applied = tryParseJson(
    annotationOf(instance, "kubectl.kubernetes.io/last-applied-configuration") ?? "",
  );
  return (
    !generatedId.test(externalIdOf(instance) ?? "") ||
    textAt(applied, "spec.externalID") !== undefined ||
    objectsAt(instance, "metadata.managedFields").some(
      (entry) => valueAt(entry, "fieldsV1.f:spec.f:externalID") !== undefined,
    )
  );
}

/**
 * A slow controller finishes a deletion on whichever object has the name by then: it writes the old status over
 * the new object's and removes its finalizer. With that status the new one is never sent to the broker.
 */
function hasPredecessorsStatus(instance: KubeObject): boolean {
  const observed = numberAt(instance, "status.observedGeneration") ?? 0;
  return observed > (numberAt(instance, "metadata.generation") ?? observed);
}

/**
 * Why the service of this ID may hold data, or undefined. The status cannot say that it holds none: a failed
 * adoption looks just like a fresh failure.
 */
async function whyItMayHoldData(
  instance: KubeObject,
  { isRecorded }: RetryContext,
): Promise<string | undefined> {
  if (isProvisioned(instance) || lastSuccess(instance) > 0) return "it was provisioned";
  if (annotationOf(instance, adoptedKey) !== undefined) return "it was adopted, or its ID was given by hand";
  if (!hasFinalizer(instance) && !hasPredecessorsStatus(instance)) return "it is retained";
  if (wasGivenItsId(instance)) return "its ID was given by hand";
  return (await isRecorded(externalIdOf(instance) ?? "")) ? "its ID is in the ledger" : undefined;
}
