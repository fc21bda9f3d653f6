import type { Binding } from "../../interface/binding.ts";
import type { OperatorFlag, Provisioning } from "../../interface/provisioning.ts";
import { bindingKind, instanceKind } from "../kinds.ts";
import { draftBinding } from "./binding.ts";
import { draftInstance } from "./instance.ts";
import { schemasOf } from "./schemas.ts";
import { touchInstance, updateInstance } from "./update.ts";

const externalId: OperatorFlag = {
  name: "external-id",
  value: "id",
  description: "Service Catalog: the ID that the broker will know it by, in place of a random one",
};

export const provisioning: Provisioning = {
  flags: [externalId],
  kindFor: () => instanceKind,
  draft: draftInstance,
  update: updateInstance,
  schemasOf,
  touch: touchInstance,
};

export const binding: Binding = {
  flags: [externalId],
  kind: bindingKind,
  transformsSecrets: true,
  draft: draftBinding,
};
