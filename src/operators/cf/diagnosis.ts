import { svcat } from "../../base/advice.ts";
import { listOf } from "../../base/words.ts";
import { finalizersOf, isTerminating, namespaceOf, refOf } from "../../k8s/objects.ts";
import type { Cause } from "../interface/diagnosis.ts";
import { foreignFinalizers, type Subject } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { deletionUnderWay, missingParameters, missingSecret, waitsForInstance } from "../shared/causes.ts";
import { abandonAdvice, unbindAndDestroy } from "../shared/deletion-advice.ts";
import { labelFor, removalOf } from "../shared/naming.ts";
import { kubectlOn } from "../shared/objects.ts";
import { dependents } from "./dependents.ts";
import { failure } from "./failures.ts";
import { interruptedAbandon, interruptedAdoption, isHalfAdopted, leftoverAdoption } from "./interrupted.ts";
import { abandoningFinalizer } from "./keys.ts";
import { bindingKind, instanceKind, parentOf, secretNameOf, spaceKind } from "./kinds.ts";
import { isAdoptingByName, isDeletionAccepted, outOfRetries, status } from "./status.ts";

/** In the order of the operator's own pass, so that the cause named is the one that it meets first. */
export async function diagnose(resource: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { object } = resource;
  if (finalizersOf(object).includes(abandoningFinalizer)) return interruptedAbandon(resource);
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
