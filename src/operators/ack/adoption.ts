// Under `adoption-policy: adopt`, ACK looks the resource up and never creates it.

import { second } from "../../base/duration.ts";
import { Failure } from "../../base/errors.ts";
import { objectAt } from "../../base/values.ts";
import { annotationOf, isTerminating, type KubeObject, type ObjectRef } from "../../k8s/objects.ts";
import {
  type AdoptionProcedure,
  type AdoptionRequest,
  adoptedKey,
  type HolderCheck,
} from "../interface/adoption.ts";
import type { Subject } from "../interface/kinds.ts";
import type { LostService } from "../interface/ledger.ts";
import type { ReadSession } from "../interface/reader.ts";
import { done, type Procedure, type RefuseStep, type WaitStep } from "../interface/steps.ts";
import { adoptedManifest, nameTaken, refuseAnotherPlan } from "../shared/adopting.ts";
import { stoppedController } from "./controller.ts";
import { externalIdOf, holding, textFieldsAt } from "./identity.ts";
import { isManaged, keys } from "./kinds.ts";
import { abandon } from "./removal.ts";
import { status } from "./status.ts";

/** ACK answers within seconds if the resource exists, and not at all if it does not. */
const silenceLimit = 30 * second;

export const notFound: RefuseStep = {
  action: "refuse",
  reason:
    "ACK did not take up the resource: it no longer exists, or the controller has stopped. Nothing was created",
  advice: [{ say: "Look in AWS. If it is gone, close its record with forget orphan." }],
};

/** Retained from the start. ACK ignores the fields that its kind does not need, so all are given. */
export function adoptingManifest(
  ref: ObjectRef,
  { manifest, identity: { ids } }: LostService,
  annotations: Record<string, string | undefined> = {},
): KubeObject {
  const { account: _, region, ...identifiers } = ids;
  return adoptedManifest(ref, manifest, objectAt(manifest, "spec") ?? {}, {
    [keys.adopted]: undefined,
    [keys.adoptionPolicy]: "adopt",
    [keys.adoptionFields]: JSON.stringify({ ...textFieldsAt(manifest, "spec"), ...identifiers }),
    [keys.deletionPolicy]: "retain",
    ...(region && { [keys.region]: region }),
    ...annotations,
  });
}

export async function requireController({ ref }: LostService, session: ReadSession): Promise<void> {
  const stopped = await stoppedController(ref.kind, session.cachedReader());
  if (stopped) throw new Failure(stopped.summary, { advice: stopped.advice });
}

/** For one run. Its answer is undefined once ACK holds the very resource of the record. */
export function awaitTakeUp(
  lost: LostService,
): (subject: Subject, now: number) => WaitStep | RefuseStep | undefined {
  const expected = holding.idOf(lost);
  let giveUpAt: number | undefined;
  return (subject, now) => {
    const { phase, reason, message = reason, unseen } = status(subject);
    const id = externalIdOf(subject);
    if (id !== undefined && expected !== undefined && id !== expected) {
      const advice = [{ say: "Use a namespace that ACK maps to the orphan's AWS account." }];
      return { action: "refuse", reason: `ACK found ${id}, and the record is of ${expected}`, advice };
    }
    if (isManaged(subject) && !unseen && (id !== undefined || expected === undefined)) return undefined;
    if (phase === "failed") return { action: "refuse", reason: `ACK has given up: ${message}` };
    if (!unseen) return { action: "wait", for: `ACK to take it up (${message})` };
    giveUpAt ??= now + silenceLimit;
    if (now >= giveUpAt) return notFound;
    const what = "ACK to find it in AWS; it stays silent if the resource no longer exists";
    return { action: "wait", for: what, atMost: giveUpAt - now };
  };
}

export async function prepare(
  request: AdoptionRequest,
  session: ReadSession,
  checkHolders: HolderCheck,
): Promise<AdoptionProcedure> {
  const { ref, lost } = request;
  if (lost === undefined) {
    throw new Failure("an AWS resource is adopted from its record, and this ID has none", {
      advice: [
        { say: `Apply a manifest with the annotations ${keys.adoptionPolicy} and ${keys.adoptionFields}.` },
      ],
    });
  }
  refuseAnotherPlan(request);
  await requireController(lost, session);
  const { kind } = ref;
  const manifest = adoptingManifest(ref, lost);
  const isOurs = (object: KubeObject): boolean =>
    [adoptedKey, keys.adoptionFields].every(
      (key) => annotationOf(object, key) === annotationOf(manifest, key),
    );
  const takeUp = awaitTakeUp(lost);

  const procedure: Procedure = async (object, reader) => {
    if (object === undefined) return { action: "create", does: "create the object", kind, object: manifest };
    if (!isOurs(object) || isTerminating(object)) return nameTaken;
    return takeUp({ kind, object }, reader.now) ?? (await checkHolders(ref, reader)) ?? done;
  };
  // An earlier run's object may have come into use, and is left unless ACK never took it up.
  const wasThere = (await session.cluster.get(ref)) !== undefined;
  const undo: Procedure = (object) =>
    object && isOurs(object) && !(wasThere && isManaged({ kind, object })) ? abandon({ kind, object }) : done;
  return Object.assign(procedure, { undo });
}
