// The operator rotates by itself, given an annotation and a policy. The binding's own policy is put back afterwards.

import { Failure } from "../../base/errors.ts";
import { objectAt, timeAt, tryParseJson } from "../../base/values.ts";
import {
  annotationOf,
  conditionOf,
  isTerminating,
  type KubeObject,
  labelOf,
  nameOf,
  namespaceOf,
  refOf,
} from "../../k8s/objects.ts";
import { type PatchOperation, removeFields, setAnnotations } from "../../k8s/patch.ts";
import type { Subject } from "../interface/kinds.ts";
import type { CachedReader } from "../interface/reader.ts";
import type { Rotation, RotationPlan, RotationRequest } from "../interface/rotation.ts";
import { done, type Procedure, patchUnchanged, type Step } from "../interface/steps.ts";
import { retryAdvice } from "../shared/naming.ts";
import { bindingGone, rightsTo } from "../shared/rotating.ts";
import { isUsable } from "./conditions.ts";
import { bindingKind } from "./kinds.ts";
import {
  forceRotateKey,
  isRotatedOut,
  rotatedOutCopies,
  rotationCondition,
  staleLabel,
} from "./rotated-out.ts";
import { isIdHidden, serviceIdOf } from "./service-id.ts";
import { status } from "./status.ts";

/** The binding's own policy as JSON, or `null`. */
const ownPolicyKey = "kubectl-svcat/rotation-policy";
const policyPath = "spec.credentialsRotationPolicy";

/** Ten years, so that the operator neither rotates again nor revokes by itself. */
const never = "87600h";

function setPolicy(value: KubeObject): PatchOperation {
  return { op: "add", path: "/spec/credentialsRotationPolicy", value };
}

async function prepare({ binding, state, isResumed }: RotationRequest): Promise<RotationPlan> {
  if (!isResumed && conditionOf(binding.object, rotationCondition))
    throw new Failure("the operator is rotating it already");
  const retired = async (reader: CachedReader): Promise<Subject | undefined> =>
    (await rotatedOutCopies(binding, reader)).find(
      ({ object }) => labelOf(object, staleLabel) === state.from,
    );

  const install: Procedure = async (object, reader) => {
    if (object === undefined || isTerminating(object)) return bindingGone;
    const present = { kind: bindingKind, object };
    const isRotating = conditionOf(object, rotationCondition) !== undefined;
    const isOld = serviceIdOf(present) === state.from;
    const isAsked = [forceRotateKey, ownPolicyKey].every((key) => annotationOf(object, key) !== undefined);
    if (isOld && !isRotating && !isAsked) return askForRotation(object);
    if (isOld || isRotating || !isUsable(object)) return awaitOperator(present);
    if (annotationOf(object, ownPolicyKey) !== undefined) return restorePolicy(object);
    if (status(present).phase !== "ready") return awaitOperator(present);
    return awaitCopy(await retired(reader));
  };
  return { install, retired, rights: rightsTo(["list", "delete"], bindingKind, namespaceOf(binding.object)) };
}

function askForRotation(binding: KubeObject): Step {
  const own = annotationOf(binding, ownPolicyKey) ?? JSON.stringify(objectAt(binding, policyPath) ?? null);
  return patchUnchanged(bindingKind, binding, "ask the operator to rotate it", [
    ...setAnnotations(binding, { [forceRotateKey]: "true", [ownPolicyKey]: own }),
    setPolicy({ enabled: true, rotationFrequency: never, rotatedBindingTTL: never }),
  ]);
}

function restorePolicy(binding: KubeObject): Step {
  const own = objectAt({ own: tryParseJson(annotationOf(binding, ownPolicyKey) ?? "") }, "own");
  return patchUnchanged(bindingKind, binding, "put its rotation policy back", [
    ...setAnnotations(binding, { [ownPolicyKey]: undefined }),
    ...(own ? [setPolicy(own)] : removeFields(binding, policyPath)),
  ]);
}

/** A bind that fails leaves the Secret as it is, and the operator tries again. */
function awaitOperator(binding: Subject): Step {
  const { phase, reason, message = reason } = status(binding);
  return phase === "failed"
    ? { action: "refuse", reason: `the operator has given up: ${message}`, advice: [retryAdvice(binding)] }
    : { action: "wait", for: `the operator to rotate it (${message})` };
}

/** Until the operator has tied the copy to the old credentials, deleting it would not revoke them. */
function awaitCopy(copy: Subject | undefined): Step {
  const holds = (object: KubeObject | undefined): boolean =>
    !object || isUsable(object) || isTerminating(object) || isIdHidden({ kind: bindingKind, object });
  if (copy === undefined || holds(copy.object)) return done;
  return {
    action: "wait",
    for: `the operator to set the old credentials aside as binding/${nameOf(copy.object)}`,
    until: { ref: refOf(bindingKind, copy.object), holds },
  };
}

export const rotation: Rotation = {
  prepare,
  isTransient: ({ object }) => isRotatedOut(object),
  rotatedAt: ({ object }) => timeAt(object, "status.lastCredentialsRotationTime"),
};
