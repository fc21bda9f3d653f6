// A rotation moves the old credentials to a copy of the binding, which the binding owns.

import { textAt } from "../../base/values.ts";
import { controllerOf, type KubeObject, labelOf, namespaceOf, uidOf } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { bindingKind } from "./kinds.ts";

export const rotationCondition = "CredRotationInProgress";

/** On a copy: the ID of its credentials. */
export const staleLabel = "services.cloud.sap.com/stale";
export const forceRotateKey = "services.cloud.sap.com/forceRotate";

/** The labels and annotations that make the operator rotate a binding, or revoke it when its time is up. */
export const rotationKeys = [
  staleLabel,
  "services.cloud.sap.com/rotationOf",
  "services.cloud.sap.com/original-binding-name",
  forceRotateKey,
];

export function isRotatedOut(binding: KubeObject): boolean {
  return labelOf(binding, staleLabel) !== undefined;
}

function originalUidOf(binding: KubeObject): string | undefined {
  return isRotatedOut(binding) ? textAt(controllerOf(binding), "uid") : undefined;
}

export function originalNameOf(binding: KubeObject): string | undefined {
  return isRotatedOut(binding) ? textAt(controllerOf(binding), "name") : undefined;
}

/** The operator names a copy's Secret after the original's, with a dash and a few random characters. */
export function originalSecretOf(binding: KubeObject): string | undefined {
  return isRotatedOut(binding) ? textAt(binding, "spec.secretName")?.replace(/-[^-]+$/, "") : undefined;
}

/** The garbage collector deletes them with the binding, which revokes their credentials. */
export async function rotatedOutCopies({ kind, object }: Subject, reader: CachedReader): Promise<Subject[]> {
  if (kind !== bindingKind) return [];
  const copies = await reader.where(kind, namespaceOf(object), originalUidOf, uidOf(object));
  return (visible(copies) ?? []).map((copy) => ({ kind, object: copy }));
}
