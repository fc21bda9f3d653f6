// A binding may ask for new credentials whenever its instance changes. The operator revokes the old ones first.

import { textAt } from "../../base/values.ts";
import {
  annotationOf,
  isTerminating,
  type KubeObject,
  nameOf,
  namespaceOf,
  refOf,
} from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, type Forbidden, visible } from "../interface/reader.ts";
import { patchAnnotations, type Step } from "../interface/steps.ts";
import { annotations, rotationPausedKey } from "./keys.ts";
import { bindingKind, instanceNameOf } from "./kinds.ts";

const digestOf = (object: KubeObject): string | undefined => textAt(object, "status.serviceInstanceDigest");

async function boundTo(instance: KubeObject, reader: CachedReader): Promise<KubeObject[] | Forbidden> {
  const bindings = await reader.where(bindingKind, namespaceOf(instance), instanceNameOf, nameOf(instance));
  return bindings === "forbidden"
    ? bindings
    : bindings.filter((binding) => !isTerminating(binding) && textAt(binding, "status.serviceBindingGuid"));
}

export async function rotatingWith(instance: Subject, reader: CachedReader): Promise<Subject[] | Forbidden> {
  const bindings = await boundTo(instance.object, reader);
  if (bindings === "forbidden") return bindings;
  return bindings
    .filter((binding) => annotationOf(binding, annotations.rotateOnInstance) === "true")
    .map((object) => ({ kind: bindingKind, object }));
}

/** To the bindings that outlived the old object, the adopted one is a changed instance. */
export async function pauseRotation(instance: Subject, reader: CachedReader): Promise<Step | undefined> {
  const binding = visible(await rotatingWith(instance, reader))?.find(
    ({ object }) => digestOf(object) !== digestOf(instance.object),
  );
  const pause = { [annotations.rotateOnInstance]: undefined, [rotationPausedKey]: "true" };
  return binding && annotate(binding.object, "pause", pause);
}

/** Once the instance is ready. Each binding must first have had a pass, in which it notes the instance as it now is. */
export async function resumeRotation(instance: Subject, reader: CachedReader): Promise<Step | undefined> {
  const binding = visible(await boundTo(instance.object, reader))?.find((one) =>
    annotationOf(one, rotationPausedKey),
  );
  const digest = digestOf(instance.object);
  if (!binding || digest === undefined) return undefined;
  if (digestOf(binding) === digest)
    return annotate(binding, "resume", {
      [annotations.rotateOnInstance]: "true",
      [rotationPausedKey]: undefined,
    });
  // Any new value sets off that pass.
  if (annotationOf(binding, rotationPausedKey) !== digest)
    return annotate(binding, "prepare", { [rotationPausedKey]: digest });
  return {
    action: "wait",
    for: `the operator to look at binding/${nameOf(binding)}`,
    until: { ref: refOf(bindingKind, binding), holds: (seen) => !seen || digestOf(seen) === digest },
  };
}

function annotate(binding: KubeObject, verb: string, values: Record<string, string | undefined>): Step {
  return patchAnnotations(bindingKind, binding, `${verb} the rotation of binding/${nameOf(binding)}`, values);
}
