import { svcat } from "../../base/advice.ts";
import { listOf } from "../../base/words.ts";
import {
  annotationOf,
  finalizersOf,
  isTerminating,
  namespaceOf,
  type ObjectRef,
  refOf,
} from "../../k8s/objects.ts";
import type { Cause } from "../interface/diagnosis.ts";
import { foreignFinalizers, type ServiceKind, type Subject } from "../interface/kinds.ts";
import { type CachedReader, type Forbidden, visible } from "../interface/reader.ts";
import {
  deletionUnderWay,
  missingParameters,
  missingSecret,
  refusalFor,
  refuseToDeleteOthersSecret,
  waitsForInstance,
} from "../shared/causes.ts";
import { abandonAdvice, unbindAndDestroy } from "../shared/deletion-advice.ts";
import { asSubjects } from "../shared/finding.ts";
import { labelFor, removalOf } from "../shared/naming.ts";
import { kubectlOn } from "../shared/objects.ts";
import { isGated } from "./adoption/gate.ts";
import { failure } from "./failures.ts";
import {
  adoptingKey,
  annotations,
  bindingKind,
  clusterSpaceKind,
  clusterSpaceNameOf,
  hold,
  instanceKind,
  instanceNameOf,
  parentOf,
  secretNameOf,
  spaceKind,
  spaceNameOf,
} from "./kinds.ts";
import { facts, isAdoptingByName, isDeletionAccepted, outOfRetries, status } from "./status.ts";

const dependence = new Map([
  [instanceKind, { kind: bindingKind, key: instanceNameOf }],
  [spaceKind, { kind: instanceKind, key: spaceNameOf }],
  [clusterSpaceKind, { kind: instanceKind, key: clusterSpaceNameOf }],
]);

export async function dependents(
  ref: ObjectRef & { kind: ServiceKind },
  reader: CachedReader,
): Promise<Subject[] | Forbidden> {
  const dependent = dependence.get(ref.kind);
  if (!dependent) return [];
  const namespace = ref.kind.namespaced ? ref.namespace : undefined;
  const objects = await reader.where(dependent.kind, namespace, dependent.key, ref.name);
  return asSubjects(dependent.kind, objects);
}

/** In the order of the operator's own pass, so that the cause named is the one that it meets first. */
export async function diagnose(resource: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { object } = resource;
  if (finalizersOf(object).includes(hold)) return interruptedAbandon(resource);
  if (isHalfAdopted(resource)) return interruptedAdoption(resource);
  if (status(resource).phase === "ready")
    return isAdoptingByName(object) ? leftoverAdoption(resource) : undefined;
  return (
    (await troubleUpstream(resource, reader)) ??
    (isTerminating(object)
      ? await heldByDependents(resource, reader)
      : await missingParameters(object, reader)) ??
    (await failure(resource, reader)) ??
    waitingFor(resource)
  );
}

export async function checkDeletion(resource: Subject, reader: CachedReader): Promise<void> {
  const { object } = resource;
  if (finalizersOf(object).includes(hold)) throw refusalFor(resource, interruptedAbandon(resource));
  if (isHalfAdopted(resource)) throw refusalFor(resource, interruptedAdoption(resource));
  if (isAdoptingByName(object)) throw refusalFor(resource, leftoverAdoption(resource));
  await refuseToDeleteOthersSecret(resource, facts(resource).secretName, reader);
}

async function troubleUpstream(resource: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { kind, object } = resource;
  if (kind === spaceKind) {
    return missingSecret(secretNameOf(object), namespaceOf(object), "credentials", reader);
  }
  const ref = parentOf(resource);
  if (!ref) return undefined;
  const found = await reader.find(ref);
  if (found === "forbidden") return undefined;
  const { noun } = ref.kind;
  const culprit = [noun, [ref.namespace, ref.name].filter(Boolean).join("/")].join(" ");
  if (!found) {
    const consequence = isTerminating(object) ? "can never finish deleting it" : "cannot work on it";
    return {
      code: kind === bindingKind ? "instance-missing" : "space-missing",
      summary: `${noun}/${ref.name} does not exist, and without it the operator ${consequence}`,
      advice: [
        { say: `${kind === bindingKind ? "Adopt or provision" : "Create"} ${noun}/${ref.name} again.` },
      ],
      culprit,
    };
  }

  const parent = { kind: ref.kind, object: found };
  const { phase, reason } = status(resource);
  // A terminating parent waits for this object, so only what cuts both off can be the cause.
  if (isTerminating(object) || isTerminating(found)) {
    return phase === "retrying" ? troubleUpstream(parent, reader) : undefined;
  }
  if (status(parent).phase === "ready" || reason === outOfRetries) return undefined;
  if (kind === bindingKind) return waitsForInstance(parent);
  const summary = `${labelFor(parent)} is not ready`;
  return { code: "space-not-ready", summary, advice: [], transient: true, blockedBy: [parent] };
}

async function heldByDependents(resource: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { kind, object } = resource;
  const users = visible(await dependents({ ...refOf(kind, object), kind }, reader)) ?? [];
  if (users.length === 0) return undefined;
  const live = users.filter((user) => !isTerminating(user.object));
  const isInstance = kind === instanceKind;
  return {
    code: isInstance ? "bindings-remain" : "instances-remain",
    summary: `the operator waits until its ${isInstance ? "bindings" : "instances"} are gone`,
    advice: [
      ...(isInstance && live.length > 0 ? [abandonAdvice(resource)] : []),
      ...live
        .slice(0, 5)
        .map((user) =>
          isInstance
            ? unbindAndDestroy(user)
            : { say: `Delete ${labelFor(user)}, and all its data:`, run: svcat(...removalOf(user)) },
        ),
    ],
    destroys: isInstance ? resource : undefined,
    transient: live.length === 0,
    blockedBy: users,
  };
}

function waitingFor(resource: Subject): Cause | undefined {
  const { object } = resource;
  const { reason, message } = status(resource);
  if (reason === "DeletionBlocked") return deletionBlocked(resource, message);
  if (isDeletionAccepted(resource)) return deletionUnderWay("Cloud Foundry");
  if (isAdoptingByName(object) && reason === "FirstSeen") {
    return {
      code: "adoption-finds-nothing",
      summary:
        "it is to be adopted, and the operator panics on each pass if Cloud Foundry has nothing of its name",
      advice: [{ say: "If the service is gone, delete this object:", run: kubectlOn(resource, "delete") }],
      transient: true,
    };
  }
  return undefined;
}

/** Unlike the others, this operator calls the platform only once its finalizer is the last. */
function deletionBlocked({ kind, object }: Subject, words: string | undefined): Cause | undefined {
  const others = foreignFinalizers({ kind, object });
  if (others.length > 0) {
    return {
      code: "foreign-finalizer",
      summary: `the operator waits for another controller's finalizer: ${listOf(others)}`,
      advice: [
        {
          say: "Only the controller that added a finalizer should remove it. Find it, and see why it does not.",
        },
      ],
      transient: true,
    };
  }
  if (kind !== bindingKind) return undefined;
  return {
    code: "secret-undeletable",
    summary: "the operator waits for its Secret to go",
    words,
    advice: [{ say: "A finalizer on the Secret holds it. See why its controller does not remove it." }],
    transient: true,
  };
}

/** Once the gate is open, any trouble that the object reports is its own. */
function isHalfAdopted(resource: Subject): boolean {
  const { object } = resource;
  if (annotationOf(object, adoptingKey) === undefined || isTerminating(object)) return false;
  return isGated(object) || status(resource).phase === "ready";
}

function interruptedAdoption(resource: Subject): Cause {
  return {
    code: "adoption-interrupted",
    summary: "its adoption is not finished",
    advice: [
      { say: "Run the same adopt command again to finish it." },
      {
        say: "Or drop the object, which keeps the service:",
        run: svcat(...removalOf(resource), "--abandon"),
      },
    ],
  };
}

function leftoverAdoption(resource: Subject): Cause {
  return {
    code: "adoption-annotation-left",
    summary: "it still asks to be adopted, which makes the operator panic at the end of a deletion",
    advice: [
      { say: "Remove the annotation:", run: kubectlOn(resource, "annotate", `${annotations.adopt}-`) },
    ],
  };
}

function interruptedAbandon(resource: Subject): Cause {
  const path = `/metadata/finalizers/${finalizersOf(resource.object).indexOf(hold)}`;
  const patch = JSON.stringify([
    { op: "test", path, value: hold },
    { op: "remove", path },
  ]);

  const effect = isTerminating(resource.object) ? "; the operator then deletes the service" : "";
  return {
    code: "abandon-interrupted",
    summary: `an abandon was interrupted, and its finalizer ${hold} blocks any deletion`,
    advice: [
      {
        say: "Finish it, which keeps the service:",
        run: svcat(...removalOf(resource), "--abandon"),
      },
      { say: `Or call it off${effect}:`, run: kubectlOn(resource, "patch", "--type=json", "-p", patch) },
    ],
  };
}
