// The operator looks for a service with whichever access Secret applies today. Another subaccount answers 404,
// which the operator takes for a finished deletion.

import { second } from "../../base/duration.ts";
import { attempt } from "../../base/in-parallel.ts";
import { isTrueAt, textAt } from "../../base/values.ts";
import {
  annotationOf,
  coreKinds,
  type KubeObject,
  nameOf,
  namespaceOf,
  type ObjectRef,
  refOf,
  resourceVersionOf,
} from "../../k8s/objects.ts";
import { setAnnotations, unchanged } from "../../k8s/patch.ts";
import type { Recorded } from "../interface/deletion.ts";
import type { AuditFinding } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, type ReadSession, visible } from "../interface/reader.ts";
import { done, type Procedure, patchStep, type Step } from "../interface/steps.ts";
import { serviceManagerFor } from "./api/client.ts";
import { accessSecret, namedAccessSecretOf } from "./api/credentials.ts";
import {
  describesLatestRequest,
  isAtRest,
  isNotFound,
  outdatedConditions,
  statusStep,
} from "./conditions.ts";
import { findInstance, instanceKind, instanceOf } from "./kinds.ts";
import { serviceIdOf } from "./service-id.ts";

const recheckedKey = "kubectl-svcat/rechecked";
const longestRecheck = 3 * second;

export function mayPatchStatus({ cluster }: ReadSession, ref: ObjectRef): Promise<boolean> {
  return cluster.can({ verb: "patch", ...ref, subresource: "status" });
}

/** A write that sets off a pass, which begins by looking the ID up. */
interface Probe {
  send(subject: Subject): Step;
  isPending(object: KubeObject): boolean;
}

const instanceProbe: Probe = {
  send: (subject) => statusStep(subject, "have the operator look for it", { hashedSpec: undefined }),
  isPending: (object) => textAt(object, "status.hashedSpec") === undefined,
};

const bindingProbe: Probe = {
  send: (subject) =>
    statusStep(subject, "have the operator look for it", { conditions: outdatedConditions(subject.object) }),
  isPending: (object) => !describesLatestRequest(object),
};

/** This needs no right to the status, but the operator answers only if the service is missing. */
function annotationProbe(stamp: string): Probe {
  return {
    send: ({ kind, object }) =>
      patchStep(kind, object, "have the operator look for it", [
        ...unchanged(object),
        ...setAnnotations(object, { [recheckedKey]: stamp }),
      ]),
    isPending: (object) => annotationOf(object, recheckedKey) === stamp,
  };
}

/** Any pass may begin a rotation that is due, which must not meet the deletion. */
function canRecheck(object: KubeObject): boolean {
  return isAtRest(object) && !isTrueAt(object, "spec.credentialsRotationPolicy.enabled");
}

/** Left to itself, the operator looks for a service once in ten hours. */
export async function recheck({ kind, object: shown }: Subject, session: ReadSession): Promise<Procedure> {
  if (!canRecheck(shown)) return () => done;
  const ref = refOf(kind, shown);
  const statusProbe = kind === instanceKind ? instanceProbe : bindingProbe;
  const probe = (await mayPatchStatus(session, ref))
    ? statusProbe
    : annotationProbe(resourceVersionOf(shown));
  const holds = (object: KubeObject | undefined): boolean =>
    object === undefined || isNotFound(object) || !probe.isPending(object);
  let hasWaited = false;
  return (object) => {
    if (object === undefined || hasWaited) return done;
    if (!probe.isPending(object)) return isAtRest(object) ? probe.send({ kind, object }) : done;
    hasWaited = true;
    return {
      action: "wait",
      for: "the operator to look for it",
      atMost: longestRecheck,
      until: { ref, holds },
    };
  };
}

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
