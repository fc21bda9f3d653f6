import { Failure } from "../../../base/errors.ts";
import { textAt } from "../../../base/values.ts";
import type { PlanEntry } from "../../../catalog/entries.ts";
import type { KubeObject } from "../../../k8s/objects.ts";
import { type PatchOperation, removeFields, setAnnotations } from "../../../k8s/patch.ts";
import type { ClassMark, SettingsStore } from "../../interface/settings.ts";
import { annotatedKeys, annotationsFor } from "../../shared/catalog/annotations.ts";
import { yieldsKey } from "./entries.ts";

/** With no default, Crossplane picks a Composition at random. So one that loses its type stays its class's. */
function markOnClass({ name }: PlanEntry, definition: KubeObject, mark: ClassMark): PatchOperation[] {
  const isNamed = textAt(definition, "spec.defaultCompositionRef.name") === name;
  if (mark === "yield") return setAnnotations(definition, { [yieldsKey]: "true" });
  if (mark === "remove") return isNamed ? removeFields(definition, "spec.defaultCompositionRef") : [];
  const naming: PatchOperation = { op: "add", path: "/spec/defaultCompositionRef", value: { name } };
  return [
    ...(isNamed ? [] : [naming]),
    ...setAnnotations(definition, { [yieldsKey]: undefined, [annotatedKeys.rank]: String(mark.rank) }),
  ];
}

function refuseCopy(): never {
  throw new Failure("Crossplane's classes and plans cannot be copied", {
    advice: [{ say: "Apply another Composition for the same kind, and it is a plan." }],
  });
}

export const settings: SettingsStore = {
  store: ({ object }, change) => setAnnotations(object, annotationsFor(change)),
  markOnClass,
  copyClass: refuseCopy,
  copyPlan: refuseCopy,
};
