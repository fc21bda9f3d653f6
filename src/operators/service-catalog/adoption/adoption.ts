import { Failure, UsageError } from "../../../base/errors.ts";
import { type JsonObject, objectAt, textAt } from "../../../base/values.ts";
import { plansOf } from "../../../catalog/entries.ts";
import { findPlans, onlyOne } from "../../../catalog/lookup.ts";
import type { Selection } from "../../../catalog/selection.ts";
import { coreKinds, type KubeObject } from "../../../k8s/objects.ts";
import { type AdoptionRequest, adoptedKey, type HolderCheck } from "../../interface/adoption.ts";
import type { CachedReader, ReadSession } from "../../interface/reader.ts";
import { deletionPolicyKey } from "../../interface/retention.ts";
import type { Procedure } from "../../interface/steps.ts";
import { parameterChecksum } from "../../shared/parameters/checksum.ts";
import { selectPlan } from "../catalog/select.ts";
import { bindingKind, instanceKind } from "../kinds.ts";
import { prepareBindingAdoption } from "./adopt-binding.ts";
import { adoptionSteps } from "./adoption-steps.ts";
import { ownParametersFrom } from "./hold.ts";
import { heldManifest, planProperties } from "./manifest.ts";
import {
  activePlanOf,
  brokerMismatch,
  findClassOf,
  planWithdrawn,
  requireWorkingBroker,
  selectionOf,
} from "./offering.ts";

export async function prepareAdoption(
  request: AdoptionRequest,
  session: ReadSession,
  checkHolders: HolderCheck,
): Promise<Procedure> {
  const { ref, lost } = request;
  if (lost && ref.kind === bindingKind)
    return prepareBindingAdoption({ ...request, lost }, session, checkHolders);
  const externalId = lost?.identity.ids.instance_id ?? request.externalId;
  if (ref.kind !== instanceKind || externalId === undefined) {
    throw new Failure(`only an instance or a binding can be adopted, and this was a ${ref.kind.noun}`, {
      advice: [{ say: "Register it anew." }],
    });
  }
  const reader = session.cachedReader();
  const [selection, mayMark] = await Promise.all([
    choosePlan(request, session),
    session.cluster.can({
      verb: "patch",
      kind: instanceKind,
      namespace: ref.namespace,
      subresource: "status",
    }),
  ]);
  const broker = await requireWorkingBroker(selection.class, reader);
  const mismatch = lost && brokerMismatch(lost, selection.class, broker);
  if (mismatch !== undefined && request.brokerName === undefined) {
    throw new Failure(mismatch, {
      advice: [{ say: `If that is the same broker, say so with --broker ${selection.class.broker}.` }],
    });
  }
  if (lost) await requireParameterSecrets(lost.manifest, ref.namespace, reader);
  if (!mayMark) {
    session.reporter.warn(
      "you may not write an instance's status, so the broker gets a provision with the old ID instead of an update; it may refuse that if anything differs, and makes an empty service if it has none of that ID",
    );
  }
  return adoptionSteps({
    manifest: heldManifest({
      purpose: "adopt",
      ref,
      externalId,
      selection,
      like: lost?.manifest,
      annotations: { [adoptedKey]: "true", [deletionPolicyKey]: "retain" },
    }),
    properties: mayMark ? await knownProperties(request, selection) : undefined,
    checkHolders: (present) => checkHolders(ref, present),
  });
}

async function choosePlan(request: AdoptionRequest, session: ReadSession): Promise<Selection> {
  const { ref, lost, className, planName, brokerName } = request;
  if (lost === undefined || className !== undefined) {
    // A default plan would be a guess at what the service is on.
    if (className === undefined || planName === undefined) {
      throw new UsageError("a service given by hand needs both --class and --plan", {
        advice: [{ say: "Name the class and the plan that the broker has it on." }],
      });
    }
    return selectPlan(session, ref.namespace ?? "", {
      class: className,
      plan: planName,
      broker: brokerName,
    });
  }
  const found = await findClassOf(lost, session, { namespace: ref.namespace, brokerName });
  const offered = { classes: [found.class], plans: plansOf(found.catalog.plans, found.class) };
  const plan =
    planName === undefined
      ? activePlanOf(lost, found)
      : onlyOne(findPlans(offered, { class: found.class.name, plan: planName }), planName);
  if (plan === undefined) throw planWithdrawn(lost, found);
  return selectionOf(found, plan);
}

/** Says that the broker has all of it already, so that the update carries nothing but the new name and namespace. */
async function knownProperties({ lost }: AdoptionRequest, selection: Selection): Promise<JsonObject> {
  const plan = planProperties(selection, { id: lost?.identity.ids.plan_id, name: lost?.identity.planName });
  const parameters = objectAt(lost?.manifest, "spec.parameters") ?? {};
  if (Object.keys(parameters).length === 0) return plan;
  return { ...plan, parameters, parameterChecksum: await parameterChecksum(parameters) };
}

async function requireParameterSecrets(
  manifest: KubeObject,
  namespace: string | undefined,
  reader: CachedReader,
): Promise<void> {
  for (const source of ownParametersFrom(manifest)) {
    const name = textAt(source, "secretKeyRef.name");
    if (name === undefined || (await reader.find({ kind: coreKinds.secret, namespace, name }))) continue;
    throw new Failure(
      `the instance takes parameters from the Secret ${name}, which is not in namespace ${namespace}`,
      {
        advice: [{ say: "Create it there with the same values, and run this again." }],
      },
    );
  }
}
