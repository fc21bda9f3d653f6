import { svcat } from "../../base/advice.ts";
import {
  coreKinds,
  finalizersOf,
  isTerminating,
  type KubeObject,
  nameOf,
  namespaceOf,
  uidOf,
} from "../../k8s/objects.ts";
import { addFinalizer, removeFinalizers } from "../../k8s/patch.ts";
import type { Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { deleteUnchanged, done, patchUnchanged, type Step } from "../interface/steps.ts";
import { refuseWhileDeleting } from "../shared/finalizers.ts";
import { findSubject } from "../shared/finding.ts";
import { argumentsFor, labelFor } from "../shared/naming.ts";
import { secretsOf } from "./api/credentials.ts";
import { hiddenFailure } from "./hidden-failures.ts";
import { abandoningFinalizer } from "./keys.ts";
import { finalizer, instanceKind, isManagedSpace, secretNameOf, spaceKind, spaceOf } from "./kinds.ts";
import { isDeletionAccepted } from "./status.ts";

/**
 * The operator restores its finalizer on a live object, but deletes nothing while it sees any other. So ours
 * goes on first, and the two come off together. No finalizer can be added to a terminating object; there the
 * one patch ends it before the operator can act on the change.
 */
export async function abandon(subject: Subject, reader: CachedReader): Promise<Step> {
  const { kind, object } = subject;
  const finalizers = finalizersOf(object);
  const release = removeFinalizers(object, finalizer, abandoningFinalizer);
  if (isTerminating(object) && release.length === 0) return done;

  const space = await managedSpaceOf(subject, reader);
  if (space && isTerminating(space.object) && finalizersOf(space.object).includes(finalizer)) {
    return refuseToUnblock(space);
  }
  if (!isTerminating(object)) {
    return finalizers.includes(abandoningFinalizer)
      ? deleteUnchanged(subject)
      : patchUnchanged(kind, object, "add a finalizer that stops the operator from deleting the service", [
          addFinalizer(object, abandoningFinalizer),
        ]);
  }
  return (
    (await refuseWhileInProgress(subject, reader)) ??
    (await releaseCredentials(subject, reader)) ??
    patchUnchanged(kind, object, "remove the operator's finalizer", release)
  );
}

/** A deletion that keeps failing shows as one in progress too. */
async function refuseWhileInProgress(subject: Subject, reader: CachedReader): Promise<Step | undefined> {
  const refusal = isDeletionAccepted(subject)
    ? refuseWhileDeleting(subject, "Cloud Foundry", reader.now)
    : undefined;
  return refusal && !(await hiddenFailure(subject, reader)) ? refusal : undefined;
}

export async function cautions(subject: Subject, reader: CachedReader): Promise<string[]> {
  if (subject.kind.role === "environment" && (await secretsOf(subject, reader)) === "forbidden") {
    return [
      `you may not look for the Secret of ${labelFor(subject)}, so the finalizer ${finalizer} stays on it`,
    ];
  }
  if (isDeletionAccepted(subject)) {
    return [`Cloud Foundry has accepted the deletion of ${labelFor(subject)}, and may yet carry it out`];
  }
  const ref = subject.kind === instanceKind ? spaceOf(subject.object) : undefined;
  if (ref && (await reader.find(ref)) === "forbidden") {
    return [
      `you may not read ${ref.kind.noun}/${ref.name}; if that is being deleted, the service may go with it`,
    ];
  }
  const space = await managedSpaceOf(subject, reader);
  return space && !isTerminating(space.object)
    ? [
        `deleting ${labelFor(space)} later would delete its Cloud Foundry space, with the service of ${labelFor(subject)} in it`,
      ]
    : [];
}

async function managedSpaceOf({ kind, object }: Subject, reader: CachedReader): Promise<Subject | undefined> {
  const space = kind === instanceKind ? await findSubject(spaceOf(object), reader) : undefined;
  return space && isManagedSpace(space.object) ? space : undefined;
}

function refuseToUnblock(space: Subject): Step {
  return {
    action: "refuse",
    reason: `${labelFor(space)} is being deleted, and once its instances are gone the operator deletes the Cloud Foundry space with all that is in it`,
    advice: [
      { say: "Abandon the space first:", run: svcat("deprovision", ...argumentsFor(space), "--abandon") },
    ],
  };
}

/** The operator puts its finalizer on a space's Secret too, and only that space's deletion takes it off. */
async function releaseCredentials(space: Subject, reader: CachedReader): Promise<Step | undefined> {
  if (space.kind.role !== "environment") return undefined;
  const [secret, other] = visible(await secretsOf(space, reader)) ?? [];
  if (!secret || other || !finalizersOf(secret).includes(finalizer)) return undefined;
  const name = nameOf(secret);
  const users = await Promise.all(
    [...new Set([space.kind, spaceKind])].map((kind) =>
      reader.where(kind, namespaceOf(secret), secretNameOf, name),
    ),
  );
  const needsIt = (user: KubeObject): boolean => !isTerminating(user) && uidOf(user) !== uidOf(space.object);
  if (users.some((ofKind) => visible(ofKind)?.some(needsIt))) return undefined;
  return patchUnchanged(
    coreKinds.secret,
    secret,
    `remove the operator's finalizer from the Secret ${name}`,
    removeFinalizers(secret, finalizer),
  );
}
