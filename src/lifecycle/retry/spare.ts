import { kubectl, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { isObject, objectAt, textAt, tryParseJson } from "../../base/values.ts";
import { isRefusal, unlessForbidden } from "../../k8s/errors.ts";
import {
  type Address,
  addressOf,
  apiVersionOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  nameOf,
  namespaceOf,
  resourceVersionOf,
  uidOf,
} from "../../k8s/objects.ts";
import { argumentsFor, labelFor } from "../../operators/naming.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import type { Session } from "../../operators/session.ts";
import { coolingOff, deleteStep, done, type Procedure } from "../../operators/steps.ts";
import { sourcesOf } from "../locate.ts";
import { pinned, type RunOptions, runSteps } from "../run-steps.ts";

const spareLabel = "kubectl-svcat/retry-spare";
const dataKey = "spare.json";

/** An object to be created once its namesake is gone. It waits in a ConfigMap, so that a crash loses nothing. */
export interface Spare {
  /** The object is the manifest. */
  resource: Resource;
  /** Only this version of the old object is ever deleted for it. */
  replaces: { uid: string; resourceVersion: string };
}

function shelfOf({ resource, replaces }: Spare): Address {
  const name = `svcat-retry-${replaces.uid}-${replaces.resourceVersion}`;
  return { kind: coreKinds.configMap, namespace: namespaceOf(resource.object), name };
}

function readSpare(configMap: KubeObject, operators: Operator[]): Spare | undefined {
  const text = objectAt(configMap, "data")?.[dataKey];
  const stored = typeof text === "string" ? tryParseJson(text) : undefined;
  const object = objectAt(stored, "manifest");
  const uid = textAt(stored, "replaces.uid");
  const resourceVersion = textAt(stored, "replaces.resourceVersion");
  if (!isObject(object) || uid === undefined || resourceVersion === undefined) return undefined;
  const [source] = sourcesOf(
    operators,
    (kind) => kind.kind === object.kind && apiVersionOf(kind) === object.apiVersion,
  );
  if (source === undefined || source.kind.role === "broker" || !source.kind.namespaced) return undefined;
  const spare = { resource: { ...source, object }, replaces: { uid, resourceVersion } };
  // A ConfigMap speaks for its own namespace alone.
  const { namespace, name } = shelfOf(spare);
  return namespace === namespaceOf(configMap) && name === nameOf(configMap) ? spare : undefined;
}

/** What killed runs have left. An undefined namespace means all of them. */
export async function findSpares(
  { cluster, reporter }: Session,
  operators: Operator[],
  namespace: string | undefined,
): Promise<Spare[]> {
  const query = { namespace, labelSelector: spareLabel };
  const configMaps = await unlessForbidden(cluster.list(coreKinds.configMap, query), []);
  return configMaps.flatMap((configMap) => {
    const spare = readSpare(configMap, operators);
    if (spare !== undefined) return [spare];
    const words = ["configmap", nameOf(configMap), "-n", namespaceOf(configMap) ?? ""];
    reporter.warn(
      `skipped the ConfigMap ${nameOf(configMap)}: it holds no object that can be created again`,
      [{ say: "Look at it:", run: kubectl("get", ...words, "-o", "yaml") }],
    );
    return [];
  });
}

async function shelve(session: Session, spare: Spare, options: RunOptions): Promise<void> {
  const address = shelfOf(spare);
  const object = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: address.name, namespace: address.namespace, labels: { [spareLabel]: "true" } },
    data: { [dataKey]: JSON.stringify({ replaces: spare.replaces, manifest: spare.resource.object }) },
  };
  try {
    await runSteps(
      session,
      { address },
      (shelved) => (shelved ? done : { action: "create", does: "keep a copy", kind: address.kind, object }),
      options,
    );
  } catch (error) {
    if (!isRefusal(error, "forbidden")) throw error;
    throw new Failure(
      `${labelFor(spare.resource)} is not created anew, because no copy of it could be kept meanwhile`,
      {
        details: [error.message],
        advice: [
          {
            say: `Ask for the right to get, list, create and delete ConfigMaps in namespace ${address.namespace}.`,
          },
        ],
        cause: error,
      },
    );
  }
}

export async function discard(session: Session, spare: Spare): Promise<void> {
  await runSteps(session, { address: shelfOf(spare) }, (shelved) =>
    shelved ? deleteStep(coreKinds.configMap, shelved) : done,
  );
}

/** Whether the object that now has the name shows that the spare will never be needed. */
export function isObsolete({ replaces }: Spare, present: KubeObject): boolean {
  if (uidOf(present) !== replaces.uid) return true;
  return !isTerminating(present) && resourceVersionOf(present) !== replaces.resourceVersion;
}

export interface Replacement {
  /** Undefined when the object changed first, and nothing came of it. */
  spare: Spare | undefined;
  object: KubeObject | undefined;
  /** False when another run got there first. */
  isOurs: boolean;
}

/** Shelves the manifest, then deletes the very version that was assessed. */
export async function beginReplacing(
  session: Session,
  old: Resource,
  manifest: KubeObject,
  options: RunOptions,
): Promise<Replacement> {
  const resourceVersion = resourceVersionOf(old.object);
  const spare = {
    resource: { ...old, object: manifest },
    replaces: { uid: uidOf(old.object), resourceVersion },
  };
  await shelve(session, spare, options);
  let isOurs = options.dryRun !== undefined;
  const { object } = await runSteps(
    session,
    pinned(old),
    (present) =>
      present && resourceVersionOf(present) === resourceVersion
        ? deleteStep(old.kind, present, { resourceVersion })
        : done,
    {
      ...options,
      onWritten: () => {
        isOurs = true;
      },
    },
  );
  if (object === undefined || !isObsolete(spare, object)) return { spare, object, isOurs };
  await discard(session, spare);
  return { spare: undefined, object, isOurs: false };
}

/** For when the old object is gone. Returns whichever object then has the name. */
export async function finishReplacing(session: Session, spare: Spare): Promise<Resource> {
  const { kind, object: manifest } = spare.resource;
  const create: Procedure = (present) =>
    present ? done : { action: "create", does: "create it anew", kind, object: manifest };
  try {
    await session.clock.sleep(coolingOff, session.signal);
    const { object = manifest } = await runSteps(session, { address: addressOf(kind, manifest) }, create);
    await discard(session, spare);
    return { ...spare.resource, object };
  } catch (error) {
    if (error instanceof Failure) {
      error.advice.push({
        say: `${labelFor(spare.resource)} is kept in the ConfigMap ${shelfOf(spare).name}. To create it from there:`,
        run: svcat("retry", ...argumentsFor(spare.resource)),
      });
    }
    throw error;
  }
}
