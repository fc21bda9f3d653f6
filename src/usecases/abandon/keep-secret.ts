// Keeps a Secret by making its Namespace a second owner.
//
// An operator makes its object the Secret's owner again on any reconcile, even one that ends after the object has
// gone. But it leaves other owners alone, and a Secret is collected only once all of its owners are gone.

import type { DryRun } from "../../base/dry-run.ts";
import { type JsonObject, objectsAt } from "../../base/values.ts";
import { secretOf } from "../../engine/relatives.ts";
import { pinned, runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import { coreKinds, isTerminating, type Kind, type KubeObject, nameOf, uidOf } from "../../k8s/objects.ts";
import type { PatchOperation } from "../../k8s/patch.ts";
import { type CachedReader, visible } from "../../operators/interface/reader.ts";
import { done, type Procedure, patchUnchanged } from "../../operators/interface/steps.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";

export interface HeldSecret {
  /** Once the object is abandoned: drops it as an owner. The Secret's name, if that is then seen to be there. */
  handOver(): Promise<string | undefined>;
  /** For when it has not: the Secret goes with the object again. */
  release(): Promise<void>;
}

/** The new owners, or undefined when they are right. */
type OwnersChange = (owners: JsonObject[]) => JsonObject[] | undefined;

/** Gives the object's Secret a second owner. Undefined, with a warning, where there is one that cannot be kept. */
export async function holdSecret(
  session: Session,
  owner: Resource,
  { reader, dryRun }: { reader: CachedReader; dryRun?: DryRun },
): Promise<HeldSecret | undefined> {
  const { cluster, reporter } = session;
  const ref = secretOf(owner);
  if (ref?.namespace === undefined) return undefined;
  const { name, namespace } = ref;
  const [found, itsNamespace] = await Promise.all([
    cluster.get(ref),
    reader.find({ kind: coreKinds.namespace, name: namespace }).then(visible<KubeObject>),
  ]);
  if (found === undefined || isTerminating(found)) {
    reporter.warn(`${labelFor(owner)} has no Secret "${name}" left to keep`);
    return undefined;
  }
  if (itsNamespace && isTerminating(itsNamespace)) {
    reporter.warn(
      `the Secret "${name}" cannot be kept: it goes with the namespace ${namespace}, which is being deleted`,
    );
    return undefined;
  }

  // Whoever may not read the Namespace cannot name its UID. A Secret that owns itself is never collected either.
  const keeper = itsNamespace
    ? referenceTo(coreKinds.namespace, itsNamespace)
    : referenceTo(coreKinds.secret, found);
  const target = pinned({ kind: coreKinds.secret, object: found });
  const isOwner = ({ uid }: JsonObject): boolean => uid === uidOf(owner.object);
  const isKeeper = ({ uid }: JsonObject): boolean => uid === keeper.uid;
  const change = async (next: OwnersChange): Promise<KubeObject | undefined> =>
    (await runSteps(session, { ...target, object: undefined }, settingOwners(next))).object;

  // A Secret of that name which belongs to something else goes with that.
  const add = settingOwners((owners) =>
    owners.some(isKeeper) || (owners.length > 0 && !owners.some(isOwner)) ? undefined : [...owners, keeper],
  );
  const { written } = await runSteps(session, target, add, { dryRun });
  return {
    async handOver() {
      if (dryRun) return name;
      // The garbage collector would drop the old owner too, but until then the Secret looks taken.
      const secret = await change((owners) =>
        owners.some(isOwner)
          ? [...owners.filter((each) => !isOwner(each) && !isKeeper(each)), keeper]
          : undefined,
      );
      if (secret && !isTerminating(secret)) return name;
      reporter.warn(`the Secret "${name}" was deleted while ${labelFor(owner)} was being abandoned`);
      return undefined;
    },
    async release() {
      if (dryRun || written.length === 0) return;
      await change((owners) =>
        owners.some(isKeeper) ? owners.filter((each) => !isKeeper(each)) : undefined,
      );
    },
  };
}

function referenceTo({ version, kind }: Kind, object: KubeObject): JsonObject {
  return { apiVersion: version, kind, name: nameOf(object), uid: uidOf(object) };
}

function settingOwners(next: OwnersChange): Procedure {
  return (secret) => {
    const value = secret && next(objectsAt(secret, "metadata.ownerReferences"));
    if (secret === undefined || value === undefined) return done;
    const set: PatchOperation = { op: "add", path: "/metadata/ownerReferences", value };
    return patchUnchanged(coreKinds.secret, secret, "change the Secret's owners", [set]);
  };
}
