// A purge adopts the resource under a name of its own, checks that it is the recorded one, and only then deletes it.

import { Failure } from "../../base/errors.ts";
import {
  annotationOf,
  finalizersOf,
  isTerminating,
  type KubeObject,
  nameOf,
  namespaceOf,
} from "../../k8s/objects.ts";
import { addFinalizer, setAnnotations } from "../../k8s/patch.ts";
import type { Purge, PurgeRequest } from "../interface/adoption.ts";
import type { Subject } from "../interface/kinds.ts";
import type { LostService } from "../interface/ledger.ts";
import type { ReadSession } from "../interface/reader.ts";
import {
  deleteUnchanged,
  done,
  type Procedure,
  patchUnchanged,
  type RefuseStep,
  type Step,
} from "../interface/steps.ts";
import { removeOwnFinalizers } from "../shared/finalizers.ts";
import { isOpenNamespace } from "../shared/finding.ts";
import { adoptingManifest, awaitTakeUp, notFound, requireController } from "./adoption.ts";
import { holding, purgeKey } from "./identity.ts";
import { isManaged, keys, purgingFinalizer } from "./kinds.ts";
import { abandon } from "./removal.ts";
import { isReadOnly } from "./retention.ts";
import { status } from "./status.ts";

export async function preparePurge(
  { lost, unfinished, checkHolders }: PurgeRequest,
  session: ReadSession,
): Promise<Purge> {
  const byHand = [{ say: "Delete it in AWS, and close its record with forget orphan." }];
  if (holding.idOf(lost) === undefined)
    throw new Failure("its record has no ID, so ACK could delete a namesake", { advice: byHand });
  if (isReadOnly(lost.manifest))
    throw new Failure("its object was read-only, so the resource may be someone else's", { advice: byHand });
  await requireController(lost, session);

  const { kind } = lost.ref;
  const ref = unfinished
    ? { kind, namespace: namespaceOf(unfinished), name: nameOf(unfinished) }
    : { kind, namespace: await homeOf(lost, session), name: `purge-${lost.uid}` };
  // Without its labels, so that no selector and no GitOps tool takes it for the old object.
  const unlabelled = { ...lost, manifest: { ...lost.manifest, metadata: {} } };
  const manifest = adoptingManifest(ref, unlabelled, { [purgeKey]: lost.uid });
  const takeUp = awaitTakeUp(lost);
  const confirms = (object: KubeObject): boolean =>
    isTerminating(object) && isArmed(object) && !isManaged({ kind, object });

  let end: Step | undefined;
  const procedure: Procedure = async (object, reader) => {
    if (object === undefined)
      return end ?? { action: "create", does: "create an object for it", kind, object: manifest };
    const subject = { kind, object };
    if (annotationOf(object, purgeKey) === undefined)
      return { action: "refuse", reason: `another object is called ${ref.name}` };
    if (isTerminating(object) && isArmed(object)) {
      end = done;
      return awaitDeletion(subject);
    }
    const giveUp = (refusal: RefuseStep): Step => {
      end = refusal;
      const step = abandon(subject);
      return step.action === "done" ? refusal : step;
    };
    if (isTerminating(object)) return giveUp(notFound);
    const pending = takeUp(subject, reader.now) ?? (await checkHolders(ref, reader));
    if (pending?.action === "refuse") return giveUp(pending);
    end = notFound;
    if (pending) return { ...pending, ifSilent: deleteUnchanged(subject) };
    return isArmed(object) ? deleteUnchanged(subject) : arm(subject);
  };
  return { ref, procedure, confirms };
}

/** The namespace decides which AWS account ACK uses, so the orphan's own is best. */
async function homeOf({ ref: { namespace: name } }: LostService, session: ReadSession): Promise<string> {
  return name && (await isOpenNamespace(name, session.cachedReader())) ? name : session.cluster.namespace;
}

function isArmed(object: KubeObject): boolean {
  return (
    annotationOf(object, keys.deletionPolicy) === "delete" && finalizersOf(object).includes(purgingFinalizer)
  );
}

function arm({ kind, object }: Subject): Step {
  return patchUnchanged(kind, object, `set ${keys.deletionPolicy} to delete`, [
    ...setAnnotations(object, { [keys.deletionPolicy]: "delete" }),
    ...(finalizersOf(object).includes(purgingFinalizer) ? [] : [addFinalizer(object, purgingFinalizer)]),
  ]);
}

/** ACK removes its finalizer once AWS has accepted the deletion. A tool that strips finalizers takes ours too. */
function awaitDeletion(subject: Subject): Step {
  if (!isManaged(subject)) return removeOwnFinalizers(subject);
  const { phase, message } = status(subject);
  if (phase === "failed") return { action: "refuse", reason: `AWS refused the deletion: ${message}` };
  return { action: "wait", for: `AWS to delete it${message ? ` (${message})` : ""}` };
}
