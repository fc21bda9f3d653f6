import { kubectl, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { objectAt, textAt, tryParseJson } from "../../base/values.ts";
import { sourcesOf } from "../../engine/locate.ts";
import { pinned, type RunOptions, runSteps } from "../../engine/run-steps.ts";
import type { Session } from "../../engine/session.ts";
import { isStatusError, unlessForbidden } from "../../k8s/errors.ts";
import {
  apiVersionOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  nameOf,
  namespaceOf,
  type ObjectRef,
  refOf,
  resourceVersionOf,
  uidOf,
} from "../../k8s/objects.ts";
import {
  coolingOff,
  deleteStep,
  deleteUnchanged,
  done,
  type Procedure,
} from "../../operators/interface/steps.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import { argumentsFor, labelFor } from "../../operators/shared/naming.ts";

const pendingLabel = "kubectl-svcat/retry-spare";
const dataKey = "spare.json";

/** An object to be created once its namesake is gone. It waits in a ConfigMap, so that a crash loses nothing. */
export interface PendingReplacement {
  /** The object is the manifest. */
  resource: Resource;
  /** Only this version of the old object is ever deleted for it. */
  replaces: { uid: string; resourceVersion: string };
}

function configMapOf({ resource, replaces }: PendingReplacement): ObjectRef {
  const name = `svcat-retry-${replaces.uid}-${replaces.resourceVersion}`;
  return { kind: coreKinds.configMap, namespace: namespaceOf(resource.object), name };
}

function readPendingReplacement(
  configMap: KubeObject,
  operators: Operator[],
): PendingReplacement | undefined {
  const text = objectAt(configMap, "data")?.[dataKey];
  const stored = typeof text === "string" ? tryParseJson(text) : undefined;
  const object = objectAt(stored, "manifest");
  const uid = textAt(stored, "replaces.uid");
  const resourceVersion = textAt(stored, "replaces.resourceVersion");
  if (object === undefined || uid === undefined || resourceVersion === undefined) return undefined;
  const [source] = sourcesOf(
    operators,
    (kind) => kind.kind === object.kind && apiVersionOf(kind) === object.apiVersion,
  );
  if (source === undefined || source.kind.role === "broker" || !source.kind.namespaced) return undefined;
  const replacement = { resource: { ...source, object }, replaces: { uid, resourceVersion } };
  // A ConfigMap speaks for its own namespace alone.
  const { namespace, name } = configMapOf(replacement);
  return namespace === namespaceOf(configMap) && name === nameOf(configMap) ? replacement : undefined;
}

/** What killed runs have left. An undefined namespace means all of them. */
export async function findPendingReplacements(
  { cluster, reporter }: Session,
  operators: Operator[],
  namespace: string | undefined,
): Promise<PendingReplacement[]> {
  const query = { namespace, labelSelector: pendingLabel };
  const configMaps = await unlessForbidden(cluster.list(coreKinds.configMap, query), []);
  return configMaps.flatMap((configMap) => {
    const replacement = readPendingReplacement(configMap, operators);
    if (replacement !== undefined) return [replacement];
    const words = ["configmap", nameOf(configMap), "-n", namespaceOf(configMap) ?? ""];
    reporter.warn(
      `skipped the ConfigMap ${nameOf(configMap)}: it holds no object that can be created again`,
      [{ say: "Look at it:", run: kubectl("get", ...words, "-o", "yaml") }],
    );
    return [];
  });
}

async function savePendingReplacement(
  session: Session,
  replacement: PendingReplacement,
  options: RunOptions,
): Promise<void> {
  const ref = configMapOf(replacement);
  const object = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: ref.name, namespace: ref.namespace, labels: { [pendingLabel]: "true" } },
    data: {
      [dataKey]: JSON.stringify({ replaces: replacement.replaces, manifest: replacement.resource.object }),
    },
  };
  const create: Procedure = (stored) =>
    stored ? done : { action: "create", does: "keep a copy", kind: ref.kind, object };
  try {
    await runSteps(session, { ref }, create, options);
  } catch (error) {
    if (!isStatusError(error, "forbidden")) throw error;
    const message = `${labelFor(replacement.resource)} is not created anew, because no copy of it could be kept meanwhile`;
    const say = `Ask for the right to get, list, create and delete ConfigMaps in namespace ${ref.namespace}.`;
    throw new Failure(message, { details: [error.message], advice: [{ say }], cause: error });
  }
}

export async function discard(session: Session, replacement: PendingReplacement): Promise<void> {
  await runSteps(session, { ref: configMapOf(replacement) }, (stored) =>
    stored ? deleteStep(coreKinds.configMap, stored) : done,
  );
}

/** Whether the object that now has the name shows that the replacement will never be needed. */
export function isObsolete({ replaces }: PendingReplacement, present: KubeObject): boolean {
  if (uidOf(present) !== replaces.uid) return true;
  return !isTerminating(present) && resourceVersionOf(present) !== replaces.resourceVersion;
}

export interface Replacement {
  /** Undefined when the object changed first, and nothing came of it. */
  replacement: PendingReplacement | undefined;
  object: KubeObject | undefined;
  /** False when another run got there first. */
  isOurs: boolean;
}

/** Saves the manifest, then deletes the very version that was assessed. */
export async function beginReplacing(
  session: Session,
  old: Resource,
  manifest: KubeObject,
  options: RunOptions,
): Promise<Replacement> {
  const resourceVersion = resourceVersionOf(old.object);
  const replacement = {
    resource: { ...old, object: manifest },
    replaces: { uid: uidOf(old.object), resourceVersion },
  };
  await savePendingReplacement(session, replacement, options);
  let isOurs = options.dryRun !== undefined;
  const onWritten = (): void => {
    isOurs = true;
  };
  const deleteAssessed: Procedure = (present) =>
    present && resourceVersionOf(present) === resourceVersion
      ? deleteUnchanged({ kind: old.kind, object: present })
      : done;
  const { object } = await runSteps(session, pinned(old), deleteAssessed, { ...options, onWritten });
  if (object === undefined || !isObsolete(replacement, object)) return { replacement, object, isOurs };
  await discard(session, replacement);
  return { replacement: undefined, object, isOurs: false };
}

/** For when the old object is gone. Returns whichever object then has the name. */
export async function finishReplacing(session: Session, replacement: PendingReplacement): Promise<Resource> {
  const { kind, object: manifest } = replacement.resource;
  const create: Procedure = (present) =>
    present ? done : { action: "create", does: "create it anew", kind, object: manifest };
  try {
    await session.clock.sleep(coolingOff, session.signal);
    const { object = manifest } = await runSteps(session, { ref: refOf(kind, manifest) }, create);
    await discard(session, replacement);
    return { ...replacement.resource, object };
  } catch (error) {
    if (error instanceof Failure) {
      error.advice.push({
        say: `${labelFor(replacement.resource)} is kept in the ConfigMap ${configMapOf(replacement).name}. To create it from there:`,
        run: svcat("retry", ...argumentsFor(replacement.resource)),
      });
    }
    throw error;
  }
}
