// Settings are annotations, but for the default parameters, which Service Catalog has a field for.

import { objectAt } from "../../../base/values.ts";
import { withoutUnset } from "../../../catalog/edits.ts";
import type { Entry } from "../../../catalog/entries.ts";
import type { KubeObject } from "../../../k8s/objects.ts";
import { type PatchOperation, removeFields, setAnnotations } from "../../../k8s/patch.ts";
import type { SettingsChange } from "../../interface/settings.ts";
import * as annotations from "../../shared/catalog/annotations.ts";

const parametersField = "spec.defaultProvisionParameters";

export function readStored(object: KubeObject): annotations.Annotated {
  const { settings, damage, ...mark } = annotations.readAnnotated(object);
  return {
    ...mark,
    settings: withoutUnset({ ...settings, provisionParameters: objectAt(object, parametersField) }),
    damage: damage.filter(({ setting }) => setting !== "provisionParameters"),
  };
}

/** The annotations that a change sets, and with undefined those that it removes. */
export function annotationsFor({
  provisionParameters: _,
  ...change
}: SettingsChange): Record<string, string | undefined> {
  return annotations.annotationsFor(change);
}

export function store({ object }: Entry, change: SettingsChange): PatchOperation[] {
  const operations = setAnnotations(object, annotationsFor(change));
  if (!("provisionParameters" in change)) return operations;
  const value = change.provisionParameters;
  return value === undefined
    ? [...operations, ...removeFields(object, parametersField)]
    : [...operations, { op: "add", path: "/spec/defaultProvisionParameters", value }];
}
