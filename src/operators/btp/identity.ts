import { textAt, withoutBlanks } from "../../base/values.ts";
import { nameOf } from "../../k8s/objects.ts";
import { quoteForShell } from "../../render/escape.ts";
import type { Subject } from "../interface/kinds.ts";
import type { Identity } from "../interface/ledger.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { isNotFound, runningOperation } from "./conditions.ts";
import { bindingKind } from "./kinds.ts";
import { isProtected, preventDeletion } from "./protection.ts";
import { instanceOf } from "./references.ts";
import { originalNameOf } from "./rotated-out.ts";
import { isIdHidden } from "./service-id.ts";
import { facts } from "./status.ts";

export function externalName({ object }: Subject): string {
  return textAt(object, "spec.externalName") ?? nameOf(object);
}

/** The operator leaves it out of a binding that it found again, as a rotated-out copy is. Its instance has it. */
async function subaccountOf({ kind, object }: Subject, reader: CachedReader): Promise<string | undefined> {
  const own = textAt(object, "status.subaccountID");
  const ref = own === undefined && kind === bindingKind ? instanceOf(object) : undefined;
  const instance = ref && visible(await reader.find(ref));
  const isItsOwn = instance && textAt(instance, "status.instanceID") === textAt(object, "status.instanceID");
  return isItsOwn ? textAt(instance, "status.subaccountID") : own;
}

export async function identify(subject: Subject, reader: CachedReader): Promise<Identity> {
  const { kind, object } = subject;
  const { className, planName, requestedPlanName, externalId } = facts(subject);
  const ids = withoutBlanks({
    instance_id: kind === bindingKind ? textAt(object, "status.instanceID") : externalId,
    binding_id: kind === bindingKind ? externalId : undefined,
    name: externalName(subject),
    subaccount_id: await subaccountOf(subject, reader),
    last_lookup: isNotFound(object) && !isIdHidden(subject) ? "NotFound" : undefined,
  });
  // An update that Service Manager has accepted goes on without the object.
  const accepted = runningOperation(object) === "update" ? requestedPlanName : undefined;
  return {
    broker: { name: "SAP Service Manager" },
    ids,
    className,
    planName: accepted ?? planName,
    costs: [],
  };
}

export async function details(subject: Subject): Promise<[string, string][]> {
  const { object } = subject;
  const original = originalNameOf(object);
  return Object.entries(
    withoutBlanks({
      "Instance namespace": textAt(object, "spec.serviceInstanceNamespace"),
      Subaccount: textAt(object, "status.subaccountID"),
      "Rotated out of": original && `binding/${original}; these credentials work until this copy is unbound`,
      Deletion: isProtected(subject) ? `prevented by the annotation ${preventDeletion}` : undefined,
    }),
  );
}

export function cleanUp(kind: string, { ids }: Identity): string[] {
  const [noun, id] = kind === bindingKind.kind ? ["binding", ids.binding_id] : ["instance", ids.instance_id];
  const which = id === undefined ? ["--name", ids.name ?? ""] : ["--id", id];
  const subaccount = ids.subaccount_id === undefined ? [] : ["--subaccount", ids.subaccount_id];
  return [["btp", "delete", `services/${noun}`, ...which, ...subaccount].map(quoteForShell).join(" ")];
}
