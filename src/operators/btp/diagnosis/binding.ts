import { textAt } from "../../../base/values.ts";
import {
  annotationOf,
  conditionOf,
  controllerOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  nameOf,
  namespaceOf,
  uidOf,
} from "../../../k8s/objects.ts";
import type { Cause } from "../../interface/diagnosis.ts";
import type { Subject } from "../../interface/kinds.ts";
import { type CachedReader, visible } from "../../interface/reader.ts";
import { waitsForInstance } from "../../shared/causes.ts";
import { abandonAdvice, unbindAndDestroy } from "../../shared/deletion-advice.ts";
import { labelFor, removalAdvice, retryAdvice } from "../../shared/naming.ts";
import { isUsable } from "../conditions.ts";
import { instanceKind } from "../kinds.ts";
import { findInstance } from "../references.ts";
import { rotationCondition } from "../rotated-out.ts";
import { serviceIdOf } from "../service-id.ts";
import { facts, status } from "../status.ts";
import { rotationFailing } from "./failure.ts";
import { dropAdvice } from "./interrupted.ts";

/** The operator recovers a binding by its name, whichever instance that one was made for. */
export async function boundToAnother(binding: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const issuer = textAt(binding.object, "status.instanceID");
  if (issuer === undefined || serviceIdOf(binding) === undefined) return undefined;
  const object = visible(await findInstance(binding.object, reader));
  const instance = object && { kind: instanceKind, object };
  const id = instance && serviceIdOf(instance);
  if (instance === undefined || id === undefined || id === issuer) return undefined;
  return {
    code: "bound-to-another-instance",
    summary: `its credentials are for the service ${issuer}, not for ${labelFor(instance)}, which is ${id}`,
    advice: [
      dropAdvice(binding, "Unbinding would revoke them. Drop it with a record, and bind under another name:"),
    ],
  };
}

/** A rotation that fails before it has set the old credentials aside leaves the binding ready. */
export function rotationTrouble(binding: KubeObject): Cause | undefined {
  const rotation = conditionOf(binding, rotationCondition);
  // With no error, the message repeats the reason.
  const hasError = rotation?.status === "True" && ![undefined, rotation.reason].includes(rotation.message);
  return hasError ? rotationFailing(rotation.message) : undefined;
}

/** Undefined once the cause has ended, which the operator does not notice. */
export async function whatBlocks(binding: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const object = await findInstance(binding.object, reader);
  const words = status(binding).message;
  if (!object) {
    return {
      code: "instance-missing",
      summary: "its instance does not exist",
      words,
      advice: [removalAdvice(binding, "Provision or adopt the instance, or delete the binding:")],
    };
  }
  if (object !== "forbidden") {
    const instance = { kind: instanceKind, object };
    // The instance's deletion fails for as long as it has bindings, so this one is the root.
    if (isTerminating(object)) {
      return {
        code: "instance-terminating",
        summary: "its instance is being deleted",
        advice: [abandonAdvice(instance), unbindAndDestroy(binding)],
        destroys: instance,
      };
    }
    if (!isUsable(object)) return waitsForInstance(instance);
  }
  return serviceIdOf(binding) === undefined ? secretNameTaken(binding, reader) : undefined;
}

async function secretNameTaken(binding: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { object } = binding;
  const name = facts(binding).secretName ?? "";
  const secret = visible(await reader.find({ kind: coreKinds.secret, namespace: namespaceOf(object), name }));
  if (secret === undefined || controllerOf(secret)?.uid === uidOf(object)) return undefined;
  const wasKept = controllerOf(secret) === undefined && annotationOf(secret, "binding") === nameOf(object);
  const advice = wasKept
    ? dropAdvice(binding, "An earlier binding of this name left that Secret. Drop this one, and adopt that:")
    : { say: "Its Secret's name is taken: delete that Secret, or bind with another --secret-name." };
  const words = status(binding).message;
  return { code: "binding-blocked", summary: "the operator holds it back", words, advice: [advice] };
}

export function outdatedStatus(subject: Subject): Cause {
  const { reason, message: words } = status(subject);
  return {
    code: reason === "Blocked" ? "binding-blocked" : "status-outdated",
    summary: "what held it up has ended, and the operator has not noticed",
    words,
    advice: [retryAdvice(subject, "Have it look again:")],
  };
}
