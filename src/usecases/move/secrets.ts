// The Secrets that go with an instance. They are copied before anything is abandoned, and the originals go last.

import { isDeepStrictEqual } from "node:util";
import { kubectl } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { objectAt } from "../../base/values.ts";
import { briefListOf } from "../../base/words.ts";
import { describeUnlisted, findConsumers, isUnused, labelOfWorkload } from "../../engine/consumers.ts";
import { secretOf } from "../../engine/relatives.ts";
import { pinned, type RunOptions, runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import {
  annotationOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  manifestOf,
  nameOf,
  namespaceOf,
  type ObjectRef,
  refOf,
  uidOf,
} from "../../k8s/objects.ts";
import { deleteStep, done, type Procedure, patchUnchanged } from "../../operators/interface/steps.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";

const { secret: kind } = coreKinds;
/** On a copy: the UID of the original. */
const copyOfKey = "kubectl-svcat/copy-of";

/** The copies to be made. Refuses if a name is taken in the new namespace. */
export async function planCopies(
  { cluster }: Session,
  resources: Resource[],
  namespace: string,
): Promise<KubeObject[]> {
  const wanted = new Map<string, { resource: Resource; isGenerated: boolean }>();
  for (const resource of resources) {
    for (const name of supported(resource.operator.moving).secretsNamedBy(resource))
      if (!wanted.has(name)) wanted.set(name, { resource, isGenerated: false });
    const generated = secretOf(resource);
    if (generated) wanted.set(generated.name, { resource, isGenerated: true });
  }
  const copies = await inParallel([...wanted], async ([name, { resource, isGenerated }]) => {
    const [original, present] = await Promise.all(
      [namespaceOf(resource.object), namespace].map((place) => cluster.get({ kind, namespace: place, name })),
    );
    if (!original) throw new Failure(`the Secret "${name}" of ${labelFor(resource)} does not exist`);
    if (!present || annotationOf(present, copyOfKey) === uidOf(original))
      return [copyOf(original, namespace)];
    if (!isGenerated && isDeepStrictEqual(present.data, original.data)) return [];
    throw new Failure(`namespace ${namespace} has another Secret named "${name}"`, {
      advice: [{ say: "Move that one out of the way first." }],
    });
  });
  return copies.flat();
}

/** Without owners, which cannot be in another namespace. */
function copyOf(original: KubeObject, namespace: string): KubeObject {
  const labels = objectAt(original, "metadata.labels");
  const annotations = { ...objectAt(original, "metadata.annotations"), [copyOfKey]: uidOf(original) };
  const { type, data } = original;
  const metadata = { name: nameOf(original), namespace, labels, annotations };
  return { ...manifestOf(kind, metadata, {}), spec: undefined, type, data };
}

export async function writeCopy(
  session: Session,
  copy: KubeObject,
  options: Pick<RunOptions, "dryRun">,
): Promise<void> {
  const procedure: Procedure = (present) => {
    if (!present) return { action: "create", does: "copy the Secret", kind, object: copy };
    if (annotationOf(present, copyOfKey) !== annotationOf(copy, copyOfKey))
      return { action: "refuse", reason: `another Secret named "${nameOf(copy)}" has just been created` };
    if (isDeepStrictEqual(present.data, copy.data)) return done;
    return patchUnchanged(kind, present, "bring the copy up to date", [
      { op: "add", path: "/data", value: copy.data ?? {} },
    ]);
  };
  await runSteps(session, { ref: refOf(kind, copy) }, procedure, options);
}

/** The bindings' old Secrets. One that is in use, or may be, stays with a warning. */
export async function removeOriginals(
  session: Session,
  originals: ObjectRef[],
  namespace: string,
): Promise<void> {
  const { cluster, reporter } = session;
  const consumersOf = await findConsumers(session, originals);
  for (const ref of originals) {
    const [original, copy] = await Promise.all(
      [ref, { ...ref, namespace }].map((each) => cluster.get(each, { metadataOnly: true })),
    );
    if (!original || !copy || annotationOf(copy, copyOfKey) !== uidOf(original)) continue;
    const consumers = consumersOf(ref);
    if (isUnused(consumers)) {
      await runSteps(session, pinned({ kind, object: original }), (present) =>
        present && !isTerminating(present) ? deleteStep(kind, present) : done,
      );
      continue;
    }
    const users = briefListOf(consumers.workloads.map(labelOfWorkload));
    const because = users ? `it is used by ${users}` : describeUnlisted(consumers);
    reporter.warn(`the Secret "${ref.name}" also stays in namespace ${ref.namespace}, because ${because}`, [
      {
        say: "A rotation will not reach it there. Once nothing needs it, delete it:",
        run: kubectl("delete", "secret", ref.name, "-n", ref.namespace ?? ""),
      },
    ]);
  }
}
