import { inNamespace, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { type JsonObject, objectAt } from "../../base/values.ts";
import { coreKinds, type ObjectRef } from "../../k8s/objects.ts";
import type { Adoption, AdoptionRequest } from "../interface/adoption.ts";
import type { Subject } from "../interface/kinds.ts";
import type { LostService } from "../interface/ledger.ts";
import type { ReadSession } from "../interface/reader.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import type { Procedure, Step } from "../interface/steps.ts";
import { adoptedManifest, createAndVerify, refuseAnotherPlan } from "../shared/adopting.ts";
import { brokerTrouble } from "./broker.ts";
import { holding } from "./holding.ts";
import { externalIdOf } from "./identity.ts";
import { bindingKind, queueKind, retainableKinds, superStreamKind, userKind } from "./kinds.ts";
import { isAnchored, partsOf, unanchor } from "./ownership.ts";
import { afterProbing } from "./probe.ts";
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
  const reader = session.cachedReader();
  if (kind === superStreamKind) await requireSameStreams(ref, lost, reader);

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
  if (kind === bindingKind)
    return (await import("./binding/adopt.ts")).prepareBindingAdoption({ ...request, lost }, spec, session);
  const expectedId = holding.idOf(lost);
  const adopt = createAndVerify({
    kind,
    manifest,
    expectedId,
    idOf: externalIdOf,
    status,
    tidy: reclaimParts,
  });
  if (request.isLive) return adopt;
  return afterProbing(
    { kind, object: manifest },
    { lost, isDryRun: request.isDryRun ?? false },
    session,
    adopt,
  );
}

/** A super stream's parts are named after its object, and are owned from their own namespace. */
async function requireSameStreams(
  ref: ObjectRef,
  { ref: old }: LostService,
  reader: CachedReader,
): Promise<void> {
  if (ref.name !== old.name) {
    throw new Failure("under another name, a super stream would declare new, empty streams", {
      advice: [{ say: "Leave out --name." }],
    });
  }
  const firstPart = { kind: queueKind, namespace: old.namespace, name: `${old.name}-partition-0` };
  if (ref.namespace === old.namespace || !(await reader.find(firstPart))) return;
  throw new Failure("a super stream's queues are still objects in its old namespace", {
    advice: [{ say: "Adopt it there:", run: svcat("adopt", old.name, ...inNamespace(old.namespace)) }],
  });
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
  preparePurge: async (request, session) => (await import("./purge.ts")).preparePurge(request, session),
};
