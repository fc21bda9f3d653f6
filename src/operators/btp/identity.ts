import { textAt, withoutBlanks } from "../../base/values.ts";
import { nameOf } from "../../k8s/objects.ts";
import { quoteForShell } from "../../render/escape.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Identity } from "../interface/ledger.ts";
import { bindingKind, instanceKind, isDeletionPrevented, preventDeletion } from "./kinds.ts";
import { facts } from "./status.ts";

export function externalName({ object }: Subject): string {
  return textAt(object, "spec.externalName") ?? nameOf(object);
}

export function identify(subject: Subject): Identity {
  const { object } = subject;
  const ids = withoutBlanks({
    instance_id: textAt(object, "status.instanceID"),
    binding_id: textAt(object, "status.bindingID"),
    name: externalName(subject),
    subaccount_id: textAt(object, "status.subaccountID"),
  });
  const { className, planName } = facts(subject);
  return { broker: { name: "SAP Service Manager" }, ids, className, planName, costs: [] };
}

export function details(subject: Subject): [string, string][] {
  const { kind, object } = subject;
  const isProtected = kind === instanceKind && isDeletionPrevented(object);
  return Object.entries(
    withoutBlanks({
      "BTP name": externalName(subject),
      Subaccount: textAt(object, "status.subaccountID"),
      Deletion: isProtected ? `prevented by the annotation ${preventDeletion}` : undefined,
    }),
  );
}

export function cleanUp(kind: string, { ids }: Identity): string[] {
  const [noun, id] = kind === bindingKind.kind ? ["binding", ids.binding_id] : ["instance", ids.instance_id];
  const which = id === undefined ? ["--name", ids.name ?? ""] : ["--id", id];
  const subaccount = ids.subaccount_id === undefined ? [] : ["--subaccount", ids.subaccount_id];
  return [["btp", "delete", `services/${noun}`, ...which, ...subaccount].map(quoteForShell).join(" ")];
}
