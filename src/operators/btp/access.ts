// The operator looks for a service with whichever access Secret applies today. Another subaccount answers 404,
// which the operator takes for a finished deletion.

import { attempt } from "../../base/in-parallel.ts";
import { textAt } from "../../base/values.ts";
import { coreKinds, nameOf, namespaceOf, type ObjectRef } from "../../k8s/objects.ts";
import type { Recorded } from "../interface/deletion.ts";
import type { AuditFinding } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { serviceManagerFor } from "./api/client.ts";
import { accessSecret, namedAccessSecretOf } from "./api/credentials.ts";
import { isNotFound } from "./conditions.ts";
import { instanceKind } from "./kinds.ts";
import { canRecheck, longestRecheck } from "./recheck.ts";
import { findInstance, instanceOf } from "./references.ts";
import { serviceIdOf } from "./service-id.ts";

export async function mayOutliveDeletion(
  subject: Subject,
  reader: CachedReader,
  recorded: Recorded,
): Promise<string | undefined> {
  if (serviceIdOf(subject) === undefined) return undefined;
  const doubt = await doubtOf(subject, reader, recorded);
  if (doubt === undefined && canRecheck(subject.object)) return undefined;
  const [own, opened] = [
    textAt(subject.object, "status.subaccountID"),
    await openedSubaccount(subject, reader),
  ];
  if (own === undefined || opened === undefined) return doubt;
  return own === opened
    ? undefined
    : (doubt ?? `its access Secret now opens the subaccount ${opened}, not ${own}`);
}

/** With the credentials that the operator would use now. Undefined where Service Manager cannot be asked. */
async function openedSubaccount(
  { kind, object }: Subject,
  reader: CachedReader,
): Promise<string | undefined> {
  const instance = kind === instanceKind ? object : await findInstance(object, reader);
  if (instance === "forbidden") return undefined;
  const query = instance ? { namespace: namespaceOf(instance), named: namedAccessSecretOf(instance) } : {};
  const outcome = await attempt(async () =>
    visible(await serviceManagerFor(query, reader, longestRecheck))?.subaccount(),
  );
  return "value" in outcome ? outcome.value : undefined;
}

/** As far as the cluster alone shows. */
async function doubtOf(
  subject: Subject,
  reader: CachedReader,
  recorded: Recorded,
): Promise<string | undefined> {
  if (isNotFound(subject.object))
    return "the operator does not find it, so it is either gone or in another subaccount than its access Secret now opens";
  const instance = instanceOf(subject.object);
  if (!instance || (await reader.find(instance)) || !(await mayHaveOwnAccess(instance, reader, recorded)))
    return undefined;
  return "with its instance gone the operator uses the cluster's access Secret, which may open another subaccount";
}

async function mayHaveOwnAccess(
  { namespace, name }: ObjectRef,
  reader: CachedReader,
  recorded: Recorded,
): Promise<boolean> {
  const former = (await recorded(instanceKind)).filter(
    (manifest) => namespaceOf(manifest) === namespace && nameOf(manifest) === name,
  );
  if (former.some(namedAccessSecretOf)) return true;
  if (await reader.find({ kind: coreKinds.secret, namespace, name: accessSecret })) return true;
  const managed = await reader.where(coreKinds.secret, undefined, nameOf, `${namespace}-${accessSecret}`);
  return managed === "forbidden" || managed.length > 0;
}

export async function auditAccess(reader: CachedReader, scope: string | undefined): Promise<AuditFinding[]> {
  const instances = visible(await reader.all(instanceKind, scope)) ?? [];
  const namespaces = new Set(instances.filter((each) => !namedAccessSecretOf(each)).map(namespaceOf));
  const findings: AuditFinding[] = [];
  for (const namespace of namespaces) {
    if (!visible(await reader.find({ kind: coreKinds.secret, namespace, name: accessSecret }))) continue;
    const say = `Deprovision them before you delete the namespace, or move the Secret to the operator's management namespace as ${namespace}-${accessSecret}.`;
    const cause = {
      code: "access-secret-in-namespace",
      summary: `deleting it would delete its access Secret ${accessSecret} first, and its BTP services could live on with no record`,
      advice: [{ say }],
      transient: true,
    };
    findings.push({ subject: `namespace ${namespace}`, cause });
  }
  return findings;
}
