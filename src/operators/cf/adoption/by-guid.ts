// The object is created behind a gate, the service is labelled as its own, and the gate is removed.

import { cf, inNamespace, svcat } from "../../../base/advice.ts";
import { second } from "../../../base/duration.ts";
import { Failure } from "../../../base/errors.ts";
import { type JsonObject, numberAt, objectAt, objectsAt, textAt, textsAt } from "../../../base/values.ts";
import { annotationOf, type KubeObject, labelOf, uidOf } from "../../../k8s/objects.ts";
import { sameObject } from "../../../k8s/patch.ts";
import type { AdoptionProcedure, HolderCheck } from "../../interface/adoption.ts";
import { holdsOwnFinalizer, type Subject } from "../../interface/kinds.ts";
import type { CachedReader, ReadSession } from "../../interface/reader.ts";
import { patchStep, type Step } from "../../interface/steps.ts";
import { labelFor } from "../../shared/naming.ts";
import { parameterChecksum } from "../../shared/parameters/checksum.ts";
import { readSupplied, secretKeysOf } from "../../shared/parameters/from-secrets.ts";
import { describeWithheld } from "../../shared/parameters/inline-secrets.ts";
import { type CloudFoundryApi, pathOf } from "../api/client.ts";
import { lastOperationOf } from "../api/services.ts";
import { annotations, generationKey, hashKey, ownerLabel } from "../keys.ts";
import { bindingKind, spaceGuidOf } from "../kinds.ts";
import { reportedGuid, status } from "../status.ts";
import { gate, isGate, isGated, sourcesWithoutGate } from "./gate.ts";
import { adoptionBy, type Request } from "./procedure.ts";

export interface Target {
  api: CloudFoundryApi;
  guid: string;
  /** The instance or space that the new object names. */
  parent: Subject;
  /** The object that an earlier run left. */
  existing: KubeObject | undefined;
}

export async function adoptByGuid(
  request: Request,
  target: Target,
  session: ReadSession,
  checkHolders: HolderCheck,
): Promise<AdoptionProcedure> {
  const { ref, lost } = request;
  const { api, guid, existing } = target;
  const read = async (object: KubeObject | undefined): Promise<JsonObject> =>
    requireAdoptable(await api.get(ref.kind.kind, guid), request, target, object);

  const recorded = await read(existing);
  const sources = sourcesWithoutGate(lost.manifest);
  const hash = await hashToStore(request, sources, recorded, session);
  // Once the label may be on, the object stays: without it, the service would belong to a UID that no record has.
  let mayBeLabelled = existing !== undefined;

  const claim = async (subject: Subject, reader: CachedReader): Promise<Step | undefined> => {
    const { kind, object } = subject;
    if (!isGated(object)) return undefined;
    // The pass that adds the finalizer reports the generation of the pass before it, and the next is 10 minutes off.
    if (!holdsOwnFinalizer(subject))
      return { action: "wait", for: `the operator to see it (${status(subject).reason})` };
    const service = await read(object).catch((error) => {
      if (error instanceof NotAdoptable) mayBeLabelled = false;
      throw error;
    });
    mayBeLabelled = labelOf(service, ownerLabel) === uidOf(object);
    const { state } = lastOperationOf(service);
    if (state === "in progress")
      return { action: "wait", for: "Cloud Foundry to finish an operation on it", atMost: 2 * second };

    // Removing the gate raises the generation, and the operator updates a service that is behind.
    const generation = numberAt(object, "metadata.generation") ?? 0;
    const next = String(generation + 1);
    if (mayBeLabelled && annotationOf(service, generationKey) === next)
      return removeGate(subject, generation);
    const refusal = await checkHolders(ref, reader);
    if (refusal) return refusal;
    const change = {
      metadata: {
        labels: { [ownerLabel]: uidOf(object) },
        annotations: { [generationKey]: next, [hashKey]: hash },
      },
      // Writing its tags back clears a failed update or deletion, and does not reach the broker.
      tags: state === "failed" ? textsAt(service, "tags") : undefined,
    };
    return {
      action: "call",
      does: "label the service as the object's own",
      async send() {
        const wasLabelled = mayBeLabelled;
        mayBeLabelled = true;
        const rejection = await api.patch(kind.kind, guid, change);
        if (rejection === undefined) return;
        mayBeLabelled = wasLabelled;
        throw rejection;
      },
    };
  };

  return adoptionBy(
    {
      guid,
      spec: { name: textAt(recorded, "name") ?? lost.identity.ids.name, parametersFrom: [gate, ...sources] },
      restores: [annotations.rotateOnInstance, annotations.rotateOnParameters],
      claim,
      mayUndo: () => !mayBeLabelled,
    },
    request,
  );
}

function removeGate({ kind, object }: Subject, generation: number): Step {
  const sources = objectsAt(object, "spec.parametersFrom");
  const path = `/spec/parametersFrom${sources.length > 1 ? `/${sources.findIndex(isGate)}` : ""}`;
  return patchStep(kind, object, "let the operator take the service up", [
    sameObject(object),
    { op: "test", path: "/metadata/generation", value: generation },
    { op: "remove", path },
  ]);
}

class NotAdoptable extends Failure {}

function requireAdoptable(
  service: JsonObject | undefined,
  { ref, lost, formerUids = [] }: Request,
  { guid, parent }: Target,
  object: KubeObject | undefined,
): JsonObject {
  const isBinding = ref.kind === bindingKind;
  const what = `the ${isBinding ? "key" : "service"} ${guid}`;
  const orphan = ["orphan", lost.uid, ...inNamespace(lost.ref.namespace)];
  if (service === undefined) {
    throw new NotAdoptable(`${what} no longer exists in Cloud Foundry, or the space's user may not see it`, {
      advice: [{ say: "If it was deleted, close its record:", run: svcat("forget", ...orphan) }],
    });
  }

  const home = textAt(service, `relationships.${isBinding ? "service_instance" : "space"}.data.guid`);
  const here = isBinding ? reportedGuid(parent) : spaceGuidOf(parent.object);
  if (home !== undefined && home !== here) {
    const noun = isBinding ? "instance" : "space";
    const other = here === undefined ? "has no GUID yet" : `is ${here}`;
    throw new NotAdoptable(`${what} belongs to the ${noun} ${home}, and ${labelFor(parent)} ${other}`, {
      advice: [{ say: `Adopt it where ${labelFor(parent)} stands for that ${noun}.` }],
    });
  }

  const owner = labelOf(service, ownerLabel);
  if (object && owner === uidOf(object)) return service;
  if (owner !== undefined && ![lost.uid, ...formerUids].includes(owner)) {
    const body = JSON.stringify({ metadata: { labels: { [ownerLabel]: null } } });
    throw new NotAdoptable(`${what} has since been taken by another object, whose UID is ${owner}`, {
      advice: [
        {
          say: "If no cluster has that object any more, remove its label, and run this again:",
          run: cf("curl", "-X", "PATCH", pathOf(ref.kind.kind, guid), "-d", body),
        },
      ],
    });
  }

  const { type, state } = lastOperationOf(service);
  if (type === "delete" && state !== "failed") throw new NotAdoptable(`Cloud Foundry is deleting ${what}`);
  if (state === "failed" && (isBinding || type === "create")) {
    const outcome = isBinding ? "delete it, and make other credentials" : "never make it work";
    const operation = type === "create" ? "creation" : "deletion";
    throw new NotAdoptable(`the ${operation} of ${what} has failed, and the operator would ${outcome}`, {
      advice: [{ say: "See how to delete it:", run: svcat("describe", ...orphan) }],
    });
  }
  return service;
}

/** One that differs from the object's has an instance updated, and may have a key rotated. */
async function hashToStore(
  { ref, lost }: Request,
  sources: JsonObject[],
  service: JsonObject,
  session: ReadSession,
): Promise<string> {
  const keys = secretKeysOf({ spec: { parametersFrom: sources } });
  const supplied = await readSupplied(keys, ref.namespace ?? "", session);
  if (!supplied.isComplete) {
    throw new Failure("it takes parameters from a Secret that cannot be read", {
      advice: [{ say: `Put that Secret in namespace ${ref.namespace} first, with the values that it had.` }],
    });
  }
  const inline = objectAt(lost.manifest, "spec.parameters");
  const parameters = inline || keys.length > 0 ? { ...inline, ...supplied.values } : undefined;
  const [stored, wanted] = [annotationOf(service, hashKey), await parameterChecksum(parameters)];
  const isComparable =
    ref.kind !== bindingKind && parameters && describeWithheld(lost.manifest) === undefined;
  if (!isComparable || stored === undefined || stored === wanted) return wanted;
  session.reporter.warn(
    "its parameters are not those last applied, so the operator will send the broker an update",
  );
  return stored;
}
