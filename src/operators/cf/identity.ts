import { urlSegment } from "../../base/url.ts";
import { textAt, withoutBlanks } from "../../base/values.ts";
import { uidOf } from "../../k8s/objects.ts";
import { quoteForShell } from "../../render/escape.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Identity } from "../interface/ledger.ts";
import { bindingKind, cloudFoundryName, instanceKind, prefix, spaceOf } from "./kinds.ts";
import { facts } from "./status.ts";

export function identify(subject: Subject): Identity {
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

export function details(subject: Subject): [string, string][] {
  const space = spaceOf(subject.object);
  return Object.entries(
    withoutBlanks({
      Space: space && `${space.kind.noun}/${space.name}`,
      "Cloud Foundry name": cloudFoundryName(subject.object),
    }),
  );
}

const collections = new Map([
  [instanceKind.kind, "service_instances"],
  [bindingKind.kind, "service_credential_bindings"],
]);

export function cleanUp(kind: string, { ids }: Identity): string[] {
  const path = `/v3/${collections.get(kind) ?? "spaces"}`;
  if (ids.guid !== undefined)
    return [`cf curl -X DELETE ${quoteForShell(`${path}/${urlSegment(ids.guid)}`)}`];
  const selector = urlSegment(`${prefix}/owner=${ids.owner_label}`);
  return [
    "# The operator never reported a GUID. If this finds one, delete it:",
    `cf curl ${quoteForShell(`${path}?label_selector=${selector}`)}`,
    `cf curl -X DELETE ${path}/GUID`,
  ];
}
