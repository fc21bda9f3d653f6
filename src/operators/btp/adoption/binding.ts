// A binding's spec is frozen once it has an ID. So the gate in its spec gives way to one in its status, an
// operation that the operator polls in vain, and that one to the ID.

import { inNamespace, svcat } from "../../../base/advice.ts";
import { Failure } from "../../../base/errors.ts";
import { urlSegment } from "../../../base/url.ts";
import { objectsAt, textAt } from "../../../base/values.ts";
import {
  annotationOf,
  controllerOf,
  coreKinds,
  type KubeObject,
  nameOf,
  namespaceOf,
  type ObjectRef,
  uidOf,
} from "../../../k8s/objects.ts";
import { holdsOwnFinalizer, type Subject } from "../../interface/kinds.ts";
import type { LostService } from "../../interface/ledger.ts";
import { type CachedReader, visible } from "../../interface/reader.ts";
import { patchUnchanged, type Step } from "../../interface/steps.ts";
import { controlledBy } from "../../shared/owning.ts";
import { generationOf, isNotFound, isUsable, statusStep } from "../conditions.ts";
import { bindingKind, instanceKind } from "../kinds.ts";
import { instanceOf } from "../references.ts";
import { serviceIdOf } from "../service-id.ts";
import { facts } from "../status.ts";
import { adoptingReason, gate, gatedName, hasOperationGate, isGatedName, ungatedName } from "./gates.ts";
import { type GatedAdoption, specStep, statusFor, waitForLookup } from "./steps.ts";

export function secretRefOf(binding: KubeObject): ObjectRef {
  const name = facts({ kind: bindingKind, object: binding }).secretName ?? "";
  return { kind: coreKinds.secret, namespace: namespaceOf(binding), name };
}

/** Throws unless the binding has credentials, its instance is the one that issued them, and its Secret is its own. */
export async function checkBinding(
  manifest: KubeObject,
  lost: LostService,
  reader: CachedReader,
): Promise<void> {
  const { binding_id: id, instance_id: issuer } = lost.identity.ids;
  if (id === undefined) {
    throw new Failure("the binding had no credentials when it was abandoned, so there are none to adopt", {
      advice: [{ say: "If it was being rotated, adopt its rotated-out copy. Otherwise bind again." }],
    });
  }
  const ref = instanceOf(manifest);
  const instance = ref && (await reader.find(ref));
  if (ref && instance === undefined) {
    const run = svcat("adopt", `instance/${ref.name}`, ...inNamespace(ref.namespace));
    throw new Failure(`its instance, ${ref.name}, does not exist`, {
      advice: [{ say: "Adopt that first:", run }],
    });
  }
  const object = visible(instance);
  if (object && !isUsable(object)) throw new Failure(`its instance, ${nameOf(object)}, is not ready`);
  if (object && issuer !== undefined && serviceIdOf({ kind: instanceKind, object }) !== issuer)
    throw new Failure(
      `its credentials are for the service ${issuer}, and instance/${nameOf(object)} is another`,
    );

  const secret = visible(await reader.find(secretRefOf(manifest)));
  const present = visible(await reader.find(lost.ref));
  if (secret && isOthers(secret, manifest, [lost.uid, uidOf(present ?? {})])) {
    throw new Failure(
      `the Secret "${nameOf(secret)}" is not this binding's, and the operator would overwrite it`,
      {
        advice: [{ say: "See what uses it. Once it is deleted, run this again." }],
      },
    );
  }
}

/** The operator notes the binding's name on each Secret that it writes. */
function isOthers(secret: KubeObject, binding: KubeObject, ownUids: string[]): boolean {
  const controller = textAt(controllerOf(secret), "uid");
  return controller === undefined
    ? annotationOf(secret, "binding") !== nameOf(binding)
    : !ownUids.includes(controller);
}

export function bindingAdoption(manifest: KubeObject, lost: LostService): GatedAdoption {
  const { binding_id: id, instance_id: instanceID, subaccount_id: subaccountID } = lost.identity.ids;
  return {
    gates: { serviceInstanceName: gatedName(textAt(manifest, "spec.serviceInstanceName")) },
    async next(subject, reader) {
      const { object } = subject;
      const instanceName = textAt(object, "spec.serviceInstanceName");
      if (isGatedName(instanceName)) {
        const operationURL = `/v1/service_bindings/${urlSegment(id ?? "")}/operations/${gate}`;
        return hasOperationGate(object)
          ? specStep(subject, "name its instance", { serviceInstanceName: ungatedName(instanceName) })
          : statusStep(subject, "hold the operator back", { operationURL, operationType: "create" });
      }
      // An outdated status makes the operator write the Secret, and report that.
      const pending = {
        hasSucceeded: false,
        reason: adoptingReason,
        observedGeneration: generationOf(object) - 1,
      };
      if (hasOperationGate(object)) {
        const status = statusFor(object, { ...pending, isUsable: false }, reader.now);
        return statusStep(subject, "give the operator the ID", {
          ...status,
          bindingID: id,
          instanceID,
          subaccountID,
        });
      }
      if (isUsable(object) || serviceIdOf(subject) !== id) return undefined;
      // The finalizer comes only once Service Manager has answered for the ID.
      if (!holdsOwnFinalizer(subject)) return isNotFound(object) ? "missing" : waitForLookup(object);
      if (isNotFound(object)) return undefined;
      return (
        (await ownSecret(subject, lost, reader)) ??
        statusStep(subject, "mark it as ready", statusFor(object, { ...pending, isUsable: true }, reader.now))
      );
    },
  };
}

async function ownSecret(
  { kind, object }: Subject,
  lost: LostService,
  reader: CachedReader,
): Promise<Step | undefined> {
  const secret = visible(await reader.find(secretRefOf(object)));
  const uid = uidOf(object);
  if (secret === undefined || controllerOf(secret)?.uid === uid) return undefined;
  if (isOthers(secret, object, [lost.uid]))
    return {
      action: "refuse",
      reason: `the Secret "${nameOf(secret)}" has just been taken by something else`,
    };
  // The Namespace was made an owner only to keep the Secret.
  const others = objectsAt(secret, "metadata.ownerReferences").filter(
    (owner) => owner.uid !== lost.uid && owner.kind !== coreKinds.namespace.kind,
  );
  const owner = controlledBy({ kind, object });
  return patchUnchanged(coreKinds.secret, secret, "own the Secret that was kept", [
    { op: "add", path: "/metadata/ownerReferences", value: [...others, owner] },
  ]);
}
