// What adoption by GUID and by name have in common.

import { type JsonObject, objectAt } from "../../../base/values.ts";
import { annotationOf, finalizersOf, isTerminating, withAnnotations } from "../../../k8s/objects.ts";
import { type AdoptionProcedure, type AdoptionRequest, adoptedKey } from "../../interface/adoption.ts";
import type { Subject } from "../../interface/kinds.ts";
import type { LostService } from "../../interface/ledger.ts";
import type { CachedReader } from "../../interface/reader.ts";
import { deleteUnchanged, done, type Procedure, patchAnnotations, type Step } from "../../interface/steps.ts";
import { adoptedManifest, nameTaken, untilTakenUp } from "../../shared/adopting.ts";
import { abandon } from "../abandon.ts";
import { adoptingKey, annotations } from "../keys.ts";
import { instanceKind } from "../kinds.ts";
import { pauseRotation, resumeRotation } from "../rotate-on-change.ts";
import { facts, isAdoptingByName, reportedGuid, status } from "../status.ts";

export type Request = AdoptionRequest & { lost: LostService };

export interface Method {
  guid: string;
  /** Over the recorded ones. */
  spec?: JsonObject;
  annotations?: Record<string, string>;
  /** The rotation annotations that the object gets back once it is ready. */
  restores: string[];
  /** The next step of tying the object to the service. */
  claim(subject: Subject, reader: CachedReader): Step | undefined | Promise<Step | undefined>;
  /** Whether an unfinished object may be taken away after a failure. */
  mayUndo(): boolean;
}

export function adoptionBy(method: Method, { ref, lost }: Request): AdoptionProcedure {
  const { kind } = ref;
  const { guid } = method;
  const spec = { ...objectAt(lost.manifest, "spec"), ...method.spec };
  const manifest = adoptedManifest(ref, lost.manifest, spec, {
    // With any of these the operator could delete the service, or take another.
    [annotations.recreate]: undefined,
    [annotations.rotateOnInstance]: undefined,
    [annotations.rotateOnParameters]: undefined,
    [annotations.adopt]: undefined,
    ...method.annotations,
  });
  const restored = Object.fromEntries(method.restores.map((key) => [key, annotationOf(lost.manifest, key)]));

  const procedure: Procedure = async (object, reader) => {
    if (!object)
      return {
        action: "create",
        does: "create the object",
        kind,
        object: withAnnotations(manifest, { [adoptingKey]: guid }),
      };
    const subject = { kind, object };
    const isUnfinished = annotationOf(object, adoptingKey) === guid || isAdoptingByName(object);
    const isOurs = isUnfinished || facts(subject).externalId === guid;
    if (!isOurs || annotationOf(object, adoptedKey) !== "true" || isTerminating(object)) return nameTaken;

    const isInstance = kind === instanceKind;
    const next =
      (isUnfinished && isInstance ? await pauseRotation(subject, reader) : undefined) ??
      (await method.claim(subject, reader)) ??
      untilReady(subject, guid);
    if (next || !isUnfinished) return next ?? done;
    return (
      (isInstance ? await resumeRotation(subject, reader) : undefined) ??
      patchAnnotations(kind, object, "finish the adoption", { ...restored, [adoptingKey]: undefined })
    );
  };

  // An ordinary deletion would take a binding's Secret along, and any service that the operator has found by then.
  const undo: Procedure = (object, reader) => {
    if (!object || annotationOf(object, adoptingKey) !== guid || !method.mayUndo()) return done;
    const subject = { kind, object };
    return finalizersOf(object).length === 0 ? deleteUnchanged(subject) : abandon(subject, reader);
  };
  return Object.assign(procedure, { undo });
}

function untilReady(subject: Subject, guid: string): Step | undefined {
  const found = reportedGuid(subject);
  if (found !== undefined && found !== guid) {
    return {
      action: "refuse",
      reason: `the operator has tied the object to ${found}, not to ${guid}`,
      advice: [
        { say: "The recorded service may be gone. Check which one that is, before anything deletes it." },
      ],
    };
  }
  return untilTakenUp(status(subject));
}
