import type { DryRun } from "../../base/dry-run.ts";
import { objectsAt } from "../../base/values.ts";
import { runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import { coreKinds, isTerminating, namespaceOf, uidOf } from "../../k8s/objects.ts";
import { sameObject } from "../../k8s/patch.ts";
import { visible } from "../../operators/interface/reader.ts";
import { done, type Procedure, patchStep } from "../../operators/interface/steps.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";

/** Disowns the object's Secret, which the garbage collector would otherwise take with it. Returns its name. */
export async function keepSecret(
  session: Session,
  owner: Resource,
  dryRun: DryRun | undefined,
): Promise<string | undefined> {
  const name = owner.operator.facts(owner).secretName;
  const namespace = namespaceOf(owner.object);
  if (name === undefined || namespace === undefined) return undefined;
  const uid = uidOf(owner.object);

  const disown: Procedure = (secret) => {
    const index = objectsAt(secret, "metadata.ownerReferences").findIndex(
      (reference) => reference.uid === uid,
    );
    if (secret === undefined || index < 0) return done;
    const path = `/metadata/ownerReferences/${index}`;
    return patchStep(coreKinds.secret, secret, "disown the Secret", [
      sameObject(secret),
      { op: "test", path: `${path}/uid`, value: uid },
      { op: "remove", path },
    ]);
  };
  const { object } = await runSteps(session, { ref: { kind: coreKinds.secret, namespace, name } }, disown, {
    dryRun,
  });
  if (object === undefined) {
    session.reporter.warn(`${labelFor(owner)} has no Secret "${name}" left to keep`);
    return undefined;
  }
  const home = visible(await session.cachedReader().find({ kind: coreKinds.namespace, name: namespace }));
  if (home === undefined || !isTerminating(home)) return name;
  session.reporter.warn(
    `the Secret "${name}" cannot be kept: it goes with the namespace ${namespace}, which is being deleted`,
  );
  return undefined;
}
