import { type Advice, inNamespace, kubectl, svcat } from "../base/advice.ts";
import { minute } from "../base/duration.ts";
import { objectsAt, timeAt } from "../base/values.ts";
import { listOf } from "../base/words.ts";
import {
  createdAt,
  deletionRequestedAt,
  isTerminating,
  type KubeObject,
  nameOf,
  namespaceOf,
  qualifiedPlural,
  uidOf,
} from "../k8s/objects.ts";
import type { Cause } from "../operators/interface/diagnosis.ts";
import { foreignFinalizers, holdsOwnFinalizer } from "../operators/interface/kinds.ts";
import type { CachedReader } from "../operators/interface/reader.ts";
import type { Status } from "../operators/interface/status.ts";
import { isUnsupported } from "../operators/interface/unsupported.ts";
import type { Resource } from "../operators/operator.ts";
import { missingGeneratedSecret } from "../operators/shared/causes.ts";
import { argumentsFor, retryAdvice } from "../operators/shared/naming.ts";
import { finishRotation, rotationOf } from "../operators/shared/rotating.ts";

/** How long work that shows no error may take before it counts as stuck. */
export const defaultStuckAfter = 10 * minute;
/** A running controller reacts within seconds. */
const controllerTimeout = minute;

export interface Diagnosis {
  resource: Resource;
  status: Status;
  /** Undefined for a link of the chain that shows no trouble itself, such as a live binding. */
  cause?: Cause;
  /** How long it has been terminating, or else in its present state. */
  age: number;
  /** Nothing here or below needs a person yet. */
  young: boolean;
  waitsFor: Diagnosis[];
}

export type Trouble = Diagnosis & { cause: Cause };

export function isTrouble(diagnosis: Diagnosis): diagnosis is Trouble {
  return diagnosis.cause !== undefined;
}

/** The one explanation behind `doctor`, `describe`, `get --stuck`, timeouts and previews. */
export async function diagnose(
  resource: Resource,
  reader: CachedReader,
  stuckAfter: number = defaultStuckAfter,
  path: string[] = [],
): Promise<Diagnosis> {
  const { operator, object } = resource;
  const status = operator.status(resource);
  const age = reader.now - (startOf(object, status) ?? reader.now);
  const cause =
    heldByOthersAlone(resource) ??
    (await operator.diagnose?.(resource, reader)) ??
    (await missingOwnSecret(resource, reader)) ??
    unfinishedRotation(resource, reader.now - stuckAfter) ??
    plainCause(resource, status, age > Math.min(stuckAfter, controllerTimeout));

  const followed = [...path, uidOf(object)];
  const waitsFor = await Promise.all(
    (cause?.blockedBy ?? [])
      .filter((blocker) => !followed.includes(uidOf(blocker.object)))
      .map((blocker) => diagnose({ ...blocker, operator }, reader, stuckAfter, followed)),
  );
  const young =
    cause === undefined ||
    (cause.transient === true && age < stuckAfter && waitsFor.every((link) => link.young));
  return { resource, status, cause, age, young, waitsFor };
}

/** The deepest trouble that needs a person; failing that, the object's own. */
export function rootOf(trouble: Trouble): Trouble {
  const deeper = trouble.waitsFor.filter(isTrouble).find((link) => !link.young);
  return deeper === undefined ? trouble : rootOf(deeper);
}

function startOf(object: KubeObject, status: Status): number | undefined {
  if (isTerminating(object)) return deletionRequestedAt(object);
  if (!status.unseen) return status.since ?? createdAt(object);
  // No field says when a spec was changed, but the record of field managers does.
  const writes = objectsAt(object, "metadata.managedFields").map((entry) => timeAt(entry, "time") ?? 0);
  return Math.max(createdAt(object) ?? 0, ...writes) || undefined;
}

export function heldByOthersAlone(resource: Resource): Cause | undefined {
  const { kind, object } = resource;
  const holders = foreignFinalizers(resource);
  if (!isTerminating(object) || holdsOwnFinalizer(resource) || holders.length === 0) return undefined;
  const inspect = kubectl(
    "get",
    qualifiedPlural(kind),
    nameOf(object),
    ...inNamespace(namespaceOf(object)),
    "-o",
    "yaml",
  );
  return {
    code: "foreign-finalizer",
    summary: `held by another controller's finalizer: ${listOf(holders)}`,
    culprit: `finalizer ${holders.join(",")}`,
    transient: true,
    advice: [
      {
        say: "Only the controller that added a finalizer should remove it. Find it, and see why it does not:",
        run: inspect,
      },
    ],
  };
}

function unfinishedRotation(resource: Resource, begunBy: number): Cause | undefined {
  const rotation = rotationOf(resource.object);
  if (!rotation || Date.parse(rotation.at) > begunBy || isTerminating(resource.object)) return undefined;
  return {
    code: "rotation-unfinished",
    summary: "its rotation was not finished, so it may have two sets of credentials",
    advice: [finishRotation(resource)],
  };
}

/** For an object about which its operator has nothing more to say. */
function plainCause(resource: Resource, status: Status, overdue: boolean): Cause | undefined {
  const { operator, object } = resource;
  const deleting = isTerminating(object);
  if (status.phase === "ready") return undefined;
  if (status.unseen && overdue) {
    return {
      code: "controller-not-acting",
      summary: `the ${operator.title} controller has not acted on the request`,
      culprit: `controller ${operator.id}`,
      advice: [
        { say: "Check that its pods are running, and read their logs:", run: kubectl("get", "pods", "-A") },
      ],
    };
  }
  if (status.phase === "working") {
    const follow: Advice = {
      say: "Follow it with:",
      run: svcat("wait", ...argumentsFor(resource), "--for", deleting ? "deleted" : "ready"),
    };
    return {
      code: deleting ? "deleting" : "in-progress",
      summary: deleting ? "the deletion is under way" : `the operation is under way (${status.reason})`,
      transient: true,
      advice: [follow],
    };
  }
  return {
    code: status.phase,
    summary:
      status.phase === "failed"
        ? `failed (${status.reason})`
        : `failing, and retried by the controller (${status.reason})`,
    words: status.message,
    advice: [{ say: "See the whole of its state:", run: svcat("describe", ...argumentsFor(resource)) }],
  };
}

export async function missingOwnSecret(resource: Resource, reader: CachedReader): Promise<Cause | undefined> {
  const { facts, status, retrying } = resource.operator;
  if (status(resource).phase !== "ready") return undefined;
  const own = isUnsupported(retrying) ? [] : retrying.restoreSecret?.(resource);
  const advice = own ?? [retryAdvice(resource, "Have the operator write it again:")];
  const { secretName, secretNamespace } = facts(resource);
  return missingGeneratedSecret(resource, secretName, reader, advice, secretNamespace);
}

export function doctorAdvice(resource: Resource, say = "See why:"): Advice {
  return { say, run: svcat("doctor", ...argumentsFor(resource)) };
}
