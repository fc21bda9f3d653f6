import { type Advice, inNamespace, svcat } from "../../../base/advice.ts";
import { second } from "../../../base/duration.ts";
import { Failure, UsageError } from "../../../base/errors.ts";
import { attempt } from "../../../base/in-parallel.ts";
import { type JsonObject, objectAt } from "../../../base/values.ts";
import { withoutNames } from "../../../catalog/parameters/merge.ts";
import { annotationOf, isTerminating, type KubeObject, namespaceOf } from "../../../k8s/objects.ts";
import { type Adoption, type AdoptionRequest, adoptedKey } from "../../interface/adoption.ts";
import { type ReadSession, visible } from "../../interface/reader.ts";
import type { Procedure, RefuseStep } from "../../interface/steps.ts";
import { adoptedManifest, createAndVerify, refuseAnotherPlan } from "../../shared/adopting.ts";
import { dropObject } from "../abandon.ts";
import { pathOf, serviceManagerFor } from "../api/client.ts";
import { namedAccessSecretOf } from "../api/credentials.ts";
import { mayPatchStatus } from "../conditions.ts";
import { holding } from "../holding.ts";
import { bindingKind } from "../kinds.ts";
import { findInstance } from "../references.ts";
import { rotationKeys } from "../rotated-out.ts";
import { serviceIdOf } from "../service-id.ts";
import { operationStatus } from "../status.ts";
import { bindingAdoption, checkBinding, secretRefOf } from "./binding.ts";
import { withoutGates } from "./gates.ts";
import { instanceAdoption } from "./instance.ts";
import type { GatedAdoption } from "./steps.ts";

async function prepare(request: AdoptionRequest, session: ReadSession): Promise<Procedure> {
  refuseAnotherPlan(request);
  refuseAnotherPlace(request);
  const { ref, lost } = request;
  const { kind } = ref;
  const id = (lost && holding.idOf(lost)) ?? request.externalId;
  const manifest = manifestFor(request);
  const lostBinding = kind === bindingKind ? lost : undefined;
  if (lostBinding) await checkBinding(manifest, lostBinding, session.cachedReader());

  const byName = createAndVerify({
    kind,
    manifest,
    expectedId: id,
    idOf: serviceIdOf,
    status: operationStatus,
  });
  const lacking = await lackingRight(request, manifest, session);
  if (lacking !== undefined) {
    if (await isOutOfReach(request, manifest, session)) return () => nothingToAdopt(request);
    session.reporter.warn(
      `you may not ${lacking}, so the operator goes by the name alone: if the ${kind.noun} no longer exists, it creates a new one`,
    );
    return byName;
  }
  const gated = lostBinding
    ? bindingAdoption(manifest, lostBinding)
    : instanceAdoption(
        manifest,
        { instanceID: id, subaccountID: lost?.identity.ids.subaccount_id },
        session.reporter,
      );
  return throughGates(request, manifest, gated, byName);
}

/** `verify` takes over once the gates are open, and refuses an object that is not ours. */
function throughGates(
  request: AdoptionRequest,
  manifest: KubeObject,
  { gates, next }: GatedAdoption,
  verify: Procedure,
): Procedure {
  const { kind } = request.ref;
  const gatedManifest = { ...manifest, spec: { ...objectAt(manifest, "spec"), ...gates } };
  let isMissing = false;
  return async (object, reader) => {
    if (isMissing && (object === undefined || isTerminating(object))) return nothingToAdopt(request);
    if (object === undefined)
      return { action: "create", does: "create the object", kind, object: gatedManifest };
    if (annotationOf(object, adoptedKey) !== "true" || isTerminating(object)) return verify(object, reader);
    const step = isMissing ? "missing" : await next({ kind, object }, reader);
    if (step !== "missing") return step ?? verify(object, reader);
    isMissing = true;
    return dropObject({ kind, object });
  };
}

function nothingToAdopt({ ref, lost }: AdoptionRequest): RefuseStep {
  const check = { say: "Check that the access Secret of this namespace opens the subaccount that has it." };
  const forget: Advice[] = lost
    ? [
        {
          say: "If it is gone, close its record:",
          run: svcat("forget", "orphan", lost.uid, ...inNamespace(lost.ref.namespace)),
        },
      ]
    : [];
  return {
    action: "refuse",
    reason: `Service Manager has no such ${ref.kind.noun}, or is deleting it; nothing was created`,
    advice: [check, ...forget],
  };
}

/** True only on Service Manager's word, which takes the right to read the operator's credentials. */
async function isOutOfReach(
  { ref, lost, externalId }: AdoptionRequest,
  manifest: KubeObject,
  session: ReadSession,
): Promise<boolean> {
  const id = (lost && holding.idOf(lost)) ?? externalId;
  const reader = session.cachedReader();
  const instance = ref.kind === bindingKind ? visible(await findInstance(manifest, reader)) : manifest;
  if (id === undefined || instance === undefined) return false;
  const query = { namespace: namespaceOf(instance), named: namedAccessSecretOf(instance) };
  const outcome = await attempt(async () => {
    const api = visible(await serviceManagerFor(query, reader, 5 * second));
    return api !== undefined && (await api.get(pathOf(ref.kind, id))) === undefined;
  });
  return "value" in outcome && outcome.value;
}

async function lackingRight(
  { ref }: AdoptionRequest,
  manifest: KubeObject,
  session: ReadSession,
): Promise<string | undefined> {
  if (!(await mayPatchStatus(session, ref))) return `patch ${ref.kind.plural}/status`;
  const isHidden =
    ref.kind === bindingKind && (await session.cachedReader().find(secretRefOf(manifest))) === "forbidden";
  return isHidden ? "read its Secret" : undefined;
}

/** Service Manager keeps the old names, and would hand the service to the next object that has them. */
function refuseAnotherPlace({ ref, lost }: AdoptionRequest): void {
  if (!lost || (lost.ref.namespace === ref.namespace && lost.ref.name === ref.name)) return;
  const { name, namespace } = lost.ref;
  throw new Failure("the BTP operator finds a service again only under its old name and namespace", {
    advice: [
      { say: "Adopt it where it was:", run: svcat("adopt", name, ...inNamespace(namespace)) },
      { say: "Another namespace can then bind it, with --instance-namespace." },
    ],
  });
}

/** A rotated-out copy comes back as an ordinary binding, which the operator does not revoke when its time is up. */
function manifestFor(request: AdoptionRequest): KubeObject {
  const kept = (field: string): JsonObject =>
    withoutNames(objectAt(request.lost?.manifest, `metadata.${field}`) ?? {}, rotationKeys);
  const former = { metadata: { labels: kept("labels"), annotations: kept("annotations") } };
  return adoptedManifest(request.ref, former, specOf(request));
}

function specOf({ lost, className, planName }: AdoptionRequest): JsonObject {
  if (lost === undefined) {
    if (className === undefined || planName === undefined)
      throw new UsageError("a BTP instance that is not in the ledger needs --class and --plan");
    return { serviceOfferingName: className, servicePlanName: planName };
  }
  // The webhook fills in `userInfo`, and rejects any other author.
  const spec: JsonObject = { ...withoutGates(objectAt(lost.manifest, "spec") ?? {}), userInfo: undefined };
  const inForce = lost.identity.planName ?? spec.servicePlanName;
  return inForce === spec.servicePlanName
    ? spec
    : { ...spec, servicePlanName: inForce, servicePlanID: undefined };
}

export const adoption: Adoption = {
  roles: ["instance", "binding"],
  prepare,
  preparePurge: async (request, session) => (await import("../orphans.ts")).preparePurge(request, session),
};
