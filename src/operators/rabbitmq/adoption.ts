import { inNamespace, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { type JsonObject, objectAt } from "../../base/values.ts";
import { coreKinds } from "../../k8s/objects.ts";
import type { Adoption, AdoptionRequest } from "../interface/adoption.ts";
import type { Subject } from "../interface/kinds.ts";
import type { LostService } from "../interface/ledger.ts";
import type { ReadSession } from "../interface/reader.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import type { Procedure, Step } from "../interface/steps.ts";
import { adoptedManifest, createAndVerify, noPurge, refuseAnotherPlan } from "../shared/adopting.ts";
import { brokerTrouble } from "./broker.ts";
import { externalIdOf } from "./identity.ts";
import { retainableKinds, superStreamKind, userKind } from "./kinds.ts";
import { isAnchored, partsOf, unanchor } from "./ownership.ts";
import { status } from "./status.ts";

/** Declaring a name that exists takes it over. */
async function prepare(request: AdoptionRequest, session: ReadSession): Promise<Procedure> {
  refuseAnotherPlan(request);
  const { ref, lost } = request;
  if (!lost) {
    throw new Failure("RabbitMQ has no IDs to adopt by", {
      advice: [
        { say: "Provision it under the name that it has in RabbitMQ, with --deletion-policy retain." },
      ],
    });
  }
  const { kind, namespace } = ref;
  const moves = namespace !== lost.ref.namespace;
  if (kind === superStreamKind && moves) {
    const run = svcat("adopt", lost.ref.name, ...inNamespace(lost.ref.namespace));
    throw new Failure("a super stream's queues are still objects in its old namespace", {
      advice: [{ say: "Adopt it there:", run }],
    });
  }

  const reader = session.cachedReader();
  const spec: JsonObject = { ...objectAt(lost.manifest, "spec") };
  // Left out, the reference's namespace would now mean another broker.
  if (moves) {
    spec.rabbitmqClusterReference = {
      namespace: lost.ref.namespace,
      ...objectAt(spec, "rabbitmqClusterReference"),
    };
  }
  if (retainableKinds.includes(kind)) spec.deletionPolicy = "retain";
  if (kind === userKind) spec.importCredentialsSecret ??= await keptCredentials(lost, namespace, reader);

  const manifest = adoptedManifest(ref, lost.manifest, spec);
  const trouble = await brokerTrouble(manifest, reader);
  if (trouble) throw new Failure(trouble.summary, { advice: trouble.advice });
  const expectedId = externalIdOf({ kind, object: manifest });
  return createAndVerify({ kind, manifest, expectedId, idOf: externalIdOf, status, tidy: reclaimParts });
}

/** Without its Secret the operator would generate another user, with another random name. */
async function keptCredentials(
  lost: LostService,
  namespace: string | undefined,
  reader: CachedReader,
): Promise<JsonObject> {
  const name = `${lost.ref.name}-user-credentials`;
  if (await reader.find({ kind: coreKinds.secret, namespace, name })) return { name };
  const say = `Create it with username ${lost.identity.ids.user ?? "as in RabbitMQ"}, a password, and the label rabbitmq.com/topology-operator=true.`;
  throw new Failure(
    `a user is adopted through its Secret, and ${name} does not exist in namespace ${namespace}`,
    {
      advice: [{ say }],
    },
  );
}

async function reclaimParts(subject: Subject, reader: CachedReader): Promise<Step | undefined> {
  if (subject.kind !== superStreamKind) return undefined;
  const part = visible(await partsOf(subject, reader))?.find(isAnchored);
  return part && unanchor(part);
}

export const adoption: Adoption = {
  roles: ["instance", "accessory"],
  prepare,
  purge: noPurge("the RabbitMQ topology operator"),
};
