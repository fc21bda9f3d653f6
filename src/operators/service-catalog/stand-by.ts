// The second binding through which a rotation gets its new credentials. It remembers what it is to become.

import { objectAt, textAt, tryParseJson } from "../../base/values.ts";
import {
  annotationOf,
  isTerminating,
  type KubeObject,
  manifestOf,
  nameOf,
  namespaceOf,
  type ObjectRef,
} from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import type { RotationState } from "../interface/rotation.ts";
import { secretParametersKey } from "../shared/parameters/inline-secrets.ts";
import { suffixOf } from "../shared/rotating.ts";
import { boundSpec } from "./adoption/bound.ts";
import { bindingKind } from "./kinds.ts";
import { secretNameOf } from "./references.ts";
import { copyOf } from "./retrying/copy.ts";
import { externalIdOf } from "./state.ts";

const replacesKey = "kubectl-svcat/replaces";

export function isStandBy({ object }: Subject): boolean {
  return annotationOf(object, replacesKey) !== undefined;
}

function stemOf(binding: KubeObject): string {
  return nameOf(binding)
    .slice(0, 230)
    .replace(/[-.]+$/, "");
}

export function standByRefOf(binding: KubeObject): ObjectRef {
  return { kind: bindingKind, namespace: namespaceOf(binding), name: `${stemOf(binding)}-rotating` };
}

/** A failed bind deletes the Secret that it names, so that is one of its own. It has the labels for a selector's sake. */
export function standByFor(binding: KubeObject, state: RotationState): KubeObject {
  const copy = copyOf(binding, { keepId: false });
  const annotations = {
    [replacesKey]: JSON.stringify({ metadata: copy.metadata, secretName: secretNameOf(binding) }),
    [secretParametersKey]: annotationOf(binding, secretParametersKey),
  };
  const labels = objectAt(binding, "metadata.labels");
  const spec = { ...objectAt(copy, "spec"), secretName: `${stemOf(binding)}-${suffixOf(state)}` };
  return manifestOf(bindingKind, { ...standByRefOf(binding), labels, annotations }, spec);
}

/** The old binding's name, Secret and metadata, with the new ID. */
export function successorOf({ kind, object }: Subject): Subject | undefined {
  const stored = tryParseJson(annotationOf(object, replacesKey) ?? "");
  const [metadata, secretName] = [objectAt(stored, "metadata"), textAt(stored, "secretName")];
  const id = externalIdOf(object);
  if (!metadata || !secretName || !id || isTerminating(object)) return undefined;
  const successor = {
    apiVersion: object.apiVersion,
    kind: object.kind,
    metadata: { ...metadata, namespace: namespaceOf(object) },
    spec: { ...boundSpec(object, id), secretName },
  };
  return standByRefOf(successor).name === nameOf(object) ? { kind, object: successor } : undefined;
}
