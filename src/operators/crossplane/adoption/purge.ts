// A new object finds the service, deletes it, and goes. A second one then shows that the service is gone.

import { Failure } from "../../../base/errors.ts";
import { annotationOf, isTerminating, refOf } from "../../../k8s/objects.ts";
import type { Purge, PurgeRequest } from "../../interface/adoption.ts";
import type { LostService } from "../../interface/ledger.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { deleteUnchanged, done, type Procedure, patchUnchanged, type Step } from "../../interface/steps.ts";
import { isOpenNamespace } from "../../shared/finding.ts";
import { readableMessage } from "../../shared/messages.ts";
import { refuseIfShared } from "../deletion.ts";
import { configOf, describeConfig, isPartOf, purgingKey } from "../identity.ts";
import { setSpec } from "../policy.ts";
import { syncedOf } from "../status.ts";
import { referencesOf } from "../tree.ts";
import { labelOfLost, onlyObserves, probeFor, sightingOf } from "./probe.ts";

export async function preparePurge(
  { lost, unfinished, checkHolders }: PurgeRequest,
  session: ReadSession,
): Promise<Purge> {
  if (lost.ref.kind.isComposite) return purgeOfComposite(lost, session);
  const { kind, namespace: home } = lost.ref;
  const label = labelOfLost(lost);
  const isHomeless = home !== undefined && !(await isOpenNamespace(home, session.cachedReader()));
  const config = configOf(lost.manifest);
  if (isHomeless && (config.namespace !== undefined || home === session.cluster.namespace)) {
    const say = config.namespace
      ? `Create the namespace again, with the ${describeConfig(config)}.`
      : "Give the record's ID, and another namespace with -n.";
    throw new Failure(`${label} is purged through an object, and its namespace ${home} is gone`, {
      advice: [{ say }],
    });
  }
  const ref = unfinished
    ? { ...refOf(kind, unfinished), kind }
    : { kind, namespace: isHomeless ? session.cluster.namespace : home, name: `purge-${lost.uid}` };
  const manifest = probeFor(ref, lost, purgingKey);
  await refuseIfShared({ kind, object: manifest }, session.cachedReader());

  /** What to say once the object has been taken away again. */
  let end: Step | undefined;
  let hasDeleted = false;
  const procedure: Procedure = async (object, reader) => {
    if (object === undefined)
      return end ?? { action: "create", does: "look for the service", kind, object: manifest };
    if (annotationOf(object, purgingKey) !== "true")
      return { action: "refuse", reason: `another object has the name ${ref.name}` };
    const subject = { kind, object };
    if (isTerminating(object)) {
      hasDeleted ||= !onlyObserves(object);
      const message = syncedOf(object)?.message;
      if (!message?.includes("delete failed")) return { action: "wait", for: "the provider to finish" };
      return {
        action: "refuse",
        reason: `the platform refuses to delete ${label}: ${readableMessage(message)}`,
        advice: [
          { say: "The provider keeps trying. Remove what is in the way, and run the same command again." },
        ],
      };
    }
    // The finalizer is there by now, without which the object would go and the service stay.
    if (!onlyObserves(object)) return deleteUnchanged(subject);

    const sighting = sightingOf(subject);
    if (sighting === "pending") return { action: "wait", for: "the provider to look for the service" };
    if (sighting === "absent") end = done;
    else if (sighting !== "exists")
      end = { action: "refuse", reason: `the provider cannot look for ${label}: ${sighting.error}` };
    else if (hasDeleted)
      end = { action: "refuse", reason: `${label} is still there after its deletion, or was made again` };
    else end = await checkHolders(ref, reader);
    if (end) return deleteUnchanged(subject);
    const patch = setSpec(object, { managementPolicies: ["Observe", "Delete"] });
    return patchUnchanged(kind, object, "allow the deletion", patch);
  };
  return { ref, procedure };
}

/** It has no service of its own, so all is done once its parts are purged. */
async function purgeOfComposite(lost: LostService, session: ReadSession): Promise<Purge> {
  const { ref, manifest } = lost;
  const reader = session.cachedReader();
  for (const reference of referencesOf(manifest)) {
    const kind = ref.kind.sibling?.(reference);
    const { name, namespace = ref.namespace } = reference;
    if (kind && (await reader.find({ kind, namespace, name }))) {
      throw new Failure(
        `${labelOfLost(lost)} is not purged, because its ${kind.noun}/${name} may be in use again`,
        {
          advice: [{ say: "Purge its other resources one by one, and forget this record." }],
        },
      );
    }
  }
  return { ref, procedure: () => done, parts: (other) => isPartOf(other, lost) };
}
