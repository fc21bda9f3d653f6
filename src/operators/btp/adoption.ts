import { inNamespace, svcat } from "../../base/advice.ts";
import { Failure, UsageError } from "../../base/errors.ts";
import { type JsonObject, objectAt } from "../../base/values.ts";
import type { Adoption, AdoptionRequest } from "../interface/adoption.ts";
import type { Procedure } from "../interface/steps.ts";
import { adoptedManifest, createAndVerify, noPurge, refuseAnotherPlan } from "../shared/adopting.ts";
import { bindingKind } from "./kinds.ts";
import { facts, status } from "./status.ts";

/** The operator looks for a service that it made for this name and namespace, and creates one if there is none. */
async function prepare(request: AdoptionRequest): Promise<Procedure> {
  refuseAnotherPlan(request);
  const { ref, lost } = request;
  if (lost && (lost.ref.namespace !== ref.namespace || lost.ref.name !== ref.name)) {
    const { name, namespace } = lost.ref;
    throw new Failure("the BTP operator finds a service again only under its old name and namespace", {
      advice: [{ say: "Adopt it where it was:", run: svcat("adopt", name, ...inNamespace(namespace)) }],
    });
  }
  const ids = lost?.identity.ids;
  return createAndVerify({
    kind: ref.kind,
    manifest: adoptedManifest(ref, lost?.manifest, specOf(request)),
    expectedId: (ref.kind === bindingKind ? ids?.binding_id : ids?.instance_id) ?? request.externalId,
    idOf: (subject) => facts(subject).externalId,
    status,
  });
}

function specOf({ lost, className, planName }: AdoptionRequest): JsonObject {
  // The webhook fills in `userInfo`, and rejects any other author.
  if (lost) return { ...objectAt(lost.manifest, "spec"), userInfo: undefined };
  if (className === undefined || planName === undefined) {
    throw new UsageError("a BTP instance that is not in the ledger needs --class and --plan");
  }
  return { serviceOfferingName: className, servicePlanName: planName };
}

export const adoption: Adoption = {
  roles: ["instance", "binding"],
  prepare,
  purge: noPurge("the BTP operator"),
};
