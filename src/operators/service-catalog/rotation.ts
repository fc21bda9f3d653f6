// A binding cannot change, so a second one gets the new credentials. Only once they exist does it replace the first.

import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../base/errors.ts";
import { objectAt, objectsAt } from "../../base/values.ts";
import { listOf } from "../../base/words.ts";
import {
  controllerOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  nameOf,
  namespaceOf,
  type ObjectRef,
  uidOf,
} from "../../k8s/objects.ts";
import { foreignFinalizers, type Subject } from "../interface/kinds.ts";
import { type ReadSession, visible } from "../interface/reader.ts";
import type { RotationPlan, RotationRequest } from "../interface/rotation.ts";
import {
  deleteUnchanged,
  done,
  type Procedure,
  patchUnchanged,
  type RefuseStep,
  type Step,
} from "../interface/steps.ts";
import { missingParameters } from "../shared/causes.ts";
import { removeFinalizersThenDelete, removeOwnFinalizers } from "../shared/finalizers.ts";
import { readableMessage } from "../shared/messages.ts";
import { takeSecret } from "../shared/owning.ts";
import { rightsTo, sameCredentials } from "../shared/rotating.ts";
import { markAsBound } from "./adoption/bound.ts";
import { bindingKind } from "./kinds.ts";
import { secretNameOf } from "./references.ts";
import { isStandBy, standByFor, standByRefOf, successorOf } from "./stand-by.ts";
import { externalIdOf, hasFinalizer } from "./state.ts";
import { statusOf } from "./status.ts";

const asBinding = (object: KubeObject): Subject => ({ kind: bindingKind, object });

function secretRefOf(binding: KubeObject): ObjectRef {
  return { kind: coreKinds.secret, namespace: namespaceOf(binding), name: secretNameOf(binding) ?? "" };
}

export async function prepareRotation(request: RotationRequest, session: ReadSession): Promise<RotationPlan> {
  const { binding, isResumed } = request;
  const namespace = namespaceOf(binding.object);
  if (!isResumed) await checkNew(request, session);
  return {
    issue: issuing(request, session),
    install: installing(request, session),
    rights: [
      ...rightsTo(["create", "delete"], bindingKind, namespace),
      { verb: "patch", kind: bindingKind, namespace, subresource: "status" },
      ...rightsTo(["get", "patch"], coreKinds.secret, namespace),
    ],
    abandons: isResumed ? undefined : binding,
  };
}

async function checkNew({ binding, state }: RotationRequest, session: ReadSession): Promise<void> {
  const reader = session.cachedReader();
  const others = foreignFinalizers(binding);
  if (others.length > 0)
    throw new Failure(`the object has to be replaced, and the finalizer ${listOf(others)} would hold it`);
  const missing = await missingParameters(standByFor(binding.object, state), reader);
  if (missing) throw new Failure(missing.summary, { advice: missing.advice });
  const standBy = visible(await reader.find(standByRefOf(binding.object)));
  if (standBy && !isStandBy(asBinding(standBy)))
    throw new Failure(`a rotation needs the name of binding/${nameOf(standBy)}, which is taken`);
}

function issuing({ binding: shown, state }: RotationRequest, { cluster }: ReadSession): Procedure {
  const ref = standByRefOf(shown.object);
  /** What an earlier run's attempt came to is no verdict on this one. */
  let isUnderWay = false;
  let verdict: RefuseStep | undefined;

  const judge = async (binding: KubeObject, standBy: KubeObject): Promise<Step> => {
    const { phase, reason, message = reason } = statusOf(asBinding(standBy));
    const words = readableMessage(message);
    if (phase === "failed") {
      const advice = [{ say: "The Secret is as it was. Mend the cause, and run this again." }];
      if (isUnderWay) verdict = { action: "refuse", reason: `the new bind failed: ${words}`, advice };
      return deleteUnchanged(asBinding(standBy));
    }
    if (phase !== "ready") {
      isUnderWay = true;
      const holds = (now: KubeObject | undefined): boolean => !isDeepStrictEqual(now?.status, standBy.status);
      return { action: "wait", for: `the broker to issue new credentials (${words})`, until: { ref, holds } };
    }
    const [old, fresh] = await Promise.all([binding, standBy].map((each) => cluster.get(secretRefOf(each))));
    if (!fresh) verdict = { action: "refuse", reason: "the Secret with the new credentials was deleted" };
    else if (isDeepStrictEqual(old?.data, fresh.data)) verdict = sameCredentials;
    else return done;
    return deleteUnchanged(asBinding(standBy));
  };

  return async (binding) => {
    if (binding === undefined || externalIdOf(binding) !== state.from) return done;
    const standBy = await cluster.get(ref);
    if (standBy === undefined || isTerminating(standBy)) {
      if (verdict) return verdict;
      if (standBy === undefined) {
        isUnderWay = true;
        const object = standByFor(binding, state);
        return { action: "create", does: "create a second binding", kind: bindingKind, object };
      }
      const holds = (now: KubeObject | undefined): boolean => !now || uidOf(now) !== uidOf(standBy);
      return { action: "wait", for: `the broker to unbind binding/${ref.name}`, until: { ref, holds } };
    }
    if (!isStandBy(asBinding(standBy)))
      return { action: "refuse", reason: `a rotation needs the name of binding/${ref.name}, which is taken` };
    return hasFinalizer(standBy) ? judge(binding, standBy) : done;
  };
}

/** The second binding loses its finalizer first, so that nothing can revoke what the Secret is about to hold. */
function installing({ binding: shown, state }: RotationRequest, { cluster }: ReadSession): Procedure {
  const secretRef = secretRefOf(shown.object);
  return async (binding, reader) => {
    const standBy = await cluster.get(standByRefOf(shown.object));
    const successor = standBy && successorOf(asBinding(standBy));
    const isOld = binding !== undefined && externalIdOf(binding) === state.from;
    if (!standBy || !successor)
      return binding && !isOld
        ? done
        : { action: "refuse", reason: "its second binding has just been deleted" };
    if (statusOf(asBinding(standBy)).phase !== "ready")
      return { action: "refuse", reason: `the binding is gone, and binding/${nameOf(standBy)} is not ready` };
    if (binding && !isOld && externalIdOf(binding) !== externalIdOf(standBy))
      return {
        action: "refuse",
        reason: "another binding has just taken its name",
        advice: [{ say: "Run this again to see what can be done." }],
      };

    const [secret, fresh] = await Promise.all([cluster.get(secretRef), cluster.get(secretRefOf(standBy))]);
    if (!secret || !fresh) {
      const { name } = secret ? secretRefOf(standBy) : secretRef;
      return { action: "refuse", reason: `the Secret "${name}" has been deleted` };
    }
    const controller = controllerOf(secret);
    if (controller && controller.uid !== (binding && uidOf(binding)))
      return { action: "refuse", reason: `the Secret "${secretRef.name}" is no longer the binding's own` };
    if (hasFinalizer(standBy)) return removeOwnFinalizers(asBinding(standBy));
    if (!isDeepStrictEqual(secret.data, fresh.data) || (isOld && controller)) return refill(secret, fresh);
    if (binding === undefined) {
      return {
        action: "create",
        does: "create it with the new ID",
        kind: bindingKind,
        object: successor.object,
      };
    }
    if (isOld && isTerminating(binding) && !hasFinalizer(binding))
      return { action: "wait", for: "other finalizers to let the old object go" };
    if (isOld) return removeFinalizersThenDelete(asBinding(binding));
    return (
      markAsBound(binding, reader.now) ??
      takeSecret(secret, asBinding(binding)) ??
      deleteUnchanged(asBinding(standBy))
    );
  };
}

/** With no controller, the Secret outlives the old binding. */
function refill(secret: KubeObject, fresh: KubeObject): Step {
  const owners = objectsAt(secret, "metadata.ownerReferences").filter(({ controller }) => !controller);
  return patchUnchanged(coreKinds.secret, secret, "put the new credentials in the Secret", [
    { op: "add", path: "/data", value: objectAt(fresh, "data") ?? {} },
    { op: "add", path: "/metadata/ownerReferences", value: owners },
  ]);
}
