import { Failure } from "../../base/errors.ts";
import {
  conditionOf,
  controllerOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  nameOf,
  namespaceOf,
  uidOf,
} from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { labelFor } from "../shared/naming.ts";
import { finishRotation } from "../shared/rotating.ts";
import { asForeign, type ForeignSecret, SecretAtRisk } from "../shared/secret-at-risk.ts";
import { bindingKind } from "./kinds.ts";
import { secretNameOf } from "./references.ts";
import { successorOf } from "./stand-by.ts";
import { hasFinalizer } from "./state.ts";

/** `isOwnerTerminating`: its owner is a binding that is being deleted itself. */
export async function foreignSecretOf(
  binding: KubeObject,
  reader: CachedReader,
): Promise<(ForeignSecret & { isOwnerTerminating?: boolean }) | undefined> {
  const name = secretNameOf(binding);
  const namespace = namespaceOf(binding);
  if (name === undefined) return undefined;
  const secret = await reader.find({ kind: coreKinds.secret, namespace, name });
  const controller = secret && secret !== "forbidden" ? controllerOf(secret) : undefined;
  if (secret === undefined || controller?.uid === uidOf(binding)) return undefined;

  const candidates = visible(await reader.where(bindingKind, namespace, secretNameOf, name)) ?? [];
  // Without the right to read the Secret, another binding that is ready under its name must be its owner.
  const owner = candidates.find((other) =>
    secret === "forbidden"
      ? uidOf(other) !== uidOf(binding) && conditionOf(other, "Ready")?.status === "True"
      : uidOf(other) === controller?.uid,
  );
  if (owner) {
    const isOwnerTerminating = isTerminating(owner);
    return { name, owner: `binding/${nameOf(owner)}`, ownerUid: uidOf(owner), isOwnerTerminating };
  }
  return secret === "forbidden" ? undefined : asForeign(secret);
}

/** The controller starts an unbind by deleting the Secret of that name, whoever owns it. */
export async function checkDeletion(resource: Subject, reader: CachedReader): Promise<void> {
  const { kind, object } = resource;
  if (kind !== bindingKind || isTerminating(object)) return;
  const successor = hasFinalizer(object) ? undefined : successorOf(resource);
  if (successor) {
    throw new Failure(`${labelFor(resource)} holds the new credentials of ${labelFor(successor)}`, {
      advice: [finishRotation(successor)],
    });
  }
  const foreign = await foreignSecretOf(object, reader);
  if (foreign && !foreign.isOwnerTerminating) throw new SecretAtRisk(resource, foreign);
}
