// The Secret from which a User takes its name and password.

import { randomBytes } from "node:crypto";
import { type JsonObject, objectsAt } from "../../base/values.ts";
import { coreKinds, type KubeObject, type ObjectRef, uidOf } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { patchUnchanged, type Step } from "../interface/steps.ts";
import { controlledBy } from "../shared/owning.ts";
import { operatorLabel } from "./secrets.ts";

export function newPassword(): string {
  return randomBytes(24).toString("base64url");
}

/** It must exist before its User, so it has no owner yet. */
export function createLogin(
  { name, namespace }: ObjectRef,
  username: string,
  labels: JsonObject = {},
  password = newPassword(),
): Step {
  const object = {
    apiVersion: "v1",
    kind: coreKinds.secret.kind,
    metadata: { name, namespace, labels: { ...labels, [operatorLabel]: "true" } },
    stringData: { username, password },
  };
  return { action: "create", does: "create the user's Secret", kind: coreKinds.secret, object };
}

/** Undefined once it has an owner. The operator leaves an imported Secret behind. */
export function ownLogin(login: KubeObject, user: Subject): Step | undefined {
  if (objectsAt(login, "metadata.ownerReferences").length > 0) return undefined;
  return patchUnchanged(coreKinds.secret, login, "make the user the owner of its Secret", [
    { op: "add", path: "/metadata/ownerReferences", value: [controlledBy(user)] },
  ]);
}

/** For what an earlier object of the same name owned. */
export function waitUntilCollected(ref: ObjectRef, leftover: KubeObject): Step {
  return {
    action: "wait",
    for: `the old ${ref.kind.kind} ${ref.name} to be deleted`,
    until: { ref, holds: (now) => now === undefined || uidOf(now) !== uidOf(leftover) },
  };
}
