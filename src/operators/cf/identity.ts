import { textAt, withoutBlanks } from "../../base/values.ts";
import { type KubeObject, uidOf } from "../../k8s/objects.ts";
import { quoteForShell } from "../../render/escape.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Identity } from "../interface/ledger.ts";
import { ownerSearch, pathOf } from "./api/client.ts";
import {
  bindingKind,
  cloudFoundryName,
  collectionOf,
  instanceKind,
  isManagedSpace,
  spaceOf,
} from "./kinds.ts";
import { facts } from "./status.ts";

export async function identify(subject: Subject): Promise<Identity> {
  const { kind, object } = subject;
  const { className, planName, externalId } = facts(subject);
  const ids = withoutBlanks({
    guid: externalId,
    name: cloudFoundryName(object),
    service_instance_guid: kind === bindingKind ? textAt(object, "status.serviceInstanceGuid") : undefined,
    space_guid: textAt(object, "status.spaceGuid"),
    owner_label: externalId === undefined ? uidOf(object) : undefined,
  });
  return { broker: { name: "Cloud Foundry" }, ids, className, planName, costs: [] };
}

export async function details(subject: Subject): Promise<[string, string][]> {
  const space = spaceOf(subject.object);
  return Object.entries(
    withoutBlanks({
      Space: space && `${space.kind.noun}/${space.name}`,
      "Cloud Foundry name": cloudFoundryName(subject.object),
    }),
  );
}

export function isBorrowed({ kind, object }: Subject): boolean {
  return kind.role === "environment" && !isManagedSpace(object);
}

export function cleanUp(
  kind: string,
  { ids, manifest = {} }: Identity & { manifest?: KubeObject },
): string[] {
  const isSpace = kind !== instanceKind.kind && kind !== bindingKind.kind;
  if (isSpace && !isManagedSpace(manifest))
    return ["# Nothing is to be deleted: the object only named this space, and others may use it."];
  const warning = isSpace ? ["# This also deletes every service in the space."] : [];
  if (ids.guid !== undefined)
    return [...warning, `cf curl -X DELETE ${quoteForShell(pathOf(kind, ids.guid))}`];
  return [
    ...warning,
    "# The operator never reported a GUID. If this finds one, delete it:",
    `cf curl ${quoteForShell(ownerSearch(kind, ids.owner_label ?? ""))}`,
    `cf curl -X DELETE ${collectionOf(kind)}/GUID`,
  ];
}
