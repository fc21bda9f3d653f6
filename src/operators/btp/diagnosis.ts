import { type Advice, svcat } from "../../base/advice.ts";
import { textAt } from "../../base/values.ts";
import {
  conditionOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  namespaceOf,
  type ObjectRef,
  refOf,
} from "../../k8s/objects.ts";
import { addFinalizer } from "../../k8s/patch.ts";
import type { Cause } from "../interface/diagnosis.ts";
import type { Subject } from "../interface/kinds.ts";
import { holdsOwnFinalizer } from "../interface/kinds.ts";
import { type CachedReader, type Forbidden, visible } from "../interface/reader.ts";
import { deletionUnderWay, mendAsReported, missingParameters, waitsForInstance } from "../shared/causes.ts";
import { abandonAdvice, unbindAndDestroy } from "../shared/deletion-advice.ts";
import { refined } from "../shared/known-errors.ts";
import { argumentsFor, removalOf, retryAdvice } from "../shared/naming.ts";
import { kubectlOn } from "../shared/objects.ts";
import { knownErrors } from "./errors.ts";
import {
  bindingKind,
  finalizer,
  instanceKind,
  instanceOf,
  isDeletionPrevented,
  preventDeletion,
} from "./kinds.ts";
import { isUpdateDropped, runningOperation, status } from "./status.ts";

function instanceKeyOf(binding: KubeObject): string | undefined {
  const instance = instanceOf(binding);
  return instance && `${instance.namespace}/${instance.name}`;
}

/** A binding may be in any namespace. A user who may not list them all gets those beside the instance. */
export async function dependents(
  { kind, namespace, name }: ObjectRef,
  reader: CachedReader,
): Promise<Subject[] | Forbidden> {
  if (kind !== instanceKind) return [];
  const bindingsIn = (scope: string | undefined): Promise<KubeObject[] | Forbidden> =>
    reader.where(bindingKind, scope, instanceKeyOf, `${namespace}/${name}`);
  const objects = visible(await bindingsIn(undefined)) ?? (await bindingsIn(namespace));
  return objects === "forbidden" ? objects : objects.map((object) => ({ kind: bindingKind, object }));
}

export function liftProtection(subject: Subject): Advice {
  return {
    say: "If it really is to go, lift the protection first:",
    run: kubectlOn(subject, "annotate", `${preventDeletion}-`),
  };
}

export async function diagnose(resource: Subject, reader: CachedReader): Promise<Cause | undefined> {
  if (isTerminating(resource.object)) return troubleDeleting(resource, reader);
  if (await holdsUpNamespace(resource, reader)) {
    return {
      code: "deletion-prevented",
      summary: `its namespace is being deleted, and the annotation ${preventDeletion} keeps it from going`,
      advice: [liftProtection(resource)],
    };
  }
  const { phase, reason, message } = status(resource);
  if (hasLostFinalizer(resource)) return lostFinalizer(resource);
  if (reason === "Blocked") return whatBlocks(resource, reader);
  if (phase === "ready") return troubleWhileReady(resource.object);
  if (phase === "working") return isUpdateDropped(resource) ? updateDropped(resource) : undefined;
  return (
    (await missingParameters(resource.object, reader)) ??
    refined({ ...failure(resource), words: message }, knownErrors)
  );
}

/** Sharing and rotation have conditions of their own, and leave the object ready when they fail. */
function troubleWhileReady(object: KubeObject): Cause | undefined {
  const sharing = conditionOf(object, "Shared");
  if (["ShareFailed", "ShareNotSupported", "UnShareFailed"].includes(sharing?.reason ?? "")) {
    const isUndoing = sharing?.reason === "UnShareFailed";
    const say = isUndoing
      ? "Delete the instances that refer to it, or set spec.shared back to true."
      : "Only some plans can be shared. If this one cannot, remove spec.shared.";
    return {
      code: "sharing-failed",
      summary: `Service Manager refuses to ${isUndoing ? "stop sharing" : "share"} it`,
      words: sharing?.message,
      advice: [{ say }],
    };
  }
  const rotation = conditionOf(object, "CredRotationInProgress");
  // With no error, the message repeats the reason.
  if (rotation?.status !== "True" || [undefined, rotation.reason].includes(rotation.message))
    return undefined;
  const summary = "the rotation of its credentials fails, and the old ones stay in use";
  return { code: "rotation-failing", summary, words: rotation.message, advice: [mendAsReported] };
}

function updateDropped(subject: Subject): Cause {
  return {
    code: "update-dropped",
    summary: "Service Manager was too busy to take the update, and the operator does not repeat it",
    advice: [retryAdvice(subject, "Send it again:")],
  };
}

/** The operator restores its finalizer on anything but a ready instance. */
export function hasLostFinalizer(subject: Subject): boolean {
  return subject.kind === instanceKind && status(subject).phase === "ready" && !holdsOwnFinalizer(subject);
}

export function lostFinalizer(subject: Subject): Cause {
  const patch = JSON.stringify([addFinalizer(subject.object, finalizer)]);
  return {
    code: "finalizer-missing",
    summary: "its finalizer is gone, as after an interrupted abandon, so deleting it would leave the service",
    advice: [
      {
        say: "To let go of it, with a record:",
        run: svcat("deprovision", ...argumentsFor(subject), "--abandon"),
      },
      {
        say: "To have it deleted as usual, restore the finalizer:",
        run: kubectlOn(subject, "patch", "--type=json", "-p", patch),
      },
    ],
  };
}

async function holdsUpNamespace({ kind, object }: Subject, reader: CachedReader): Promise<boolean> {
  if (kind !== instanceKind || !isDeletionPrevented(object)) return false;
  const namespace = visible(
    await reader.find({ kind: coreKinds.namespace, name: namespaceOf(object) ?? "" }),
  );
  return namespace !== undefined && isTerminating(namespace);
}

function noAccess({ object }: Subject): Cause {
  const own = textAt(object, "spec.btpAccessCredentialsSecret");
  const say =
    own === undefined
      ? "Check the Secret sap-btp-service-operator that applies to this namespace."
      : `Check the Secret ${own} in the operator's management namespace.`;
  return { code: "no-access", summary: "the operator cannot get at Service Manager", advice: [{ say }] };
}

function failure(subject: Subject): Cause {
  const { phase, reason } = status(subject);
  if (reason === "Failed") return noAccess(subject);
  if (phase === "retrying") {
    return {
      code: "operation-failing",
      summary: "the operation fails, and the operator keeps trying at growing intervals",
      advice: [mendAsReported],
    };
  }
  if (reason === "UpdateFailed") {
    return {
      code: "update-failed",
      summary:
        "the last update failed, and the operator does not repeat it, so its plan and parameters may not be in force",
      advice: [retryAdvice(subject, "Once the cause is mended, send it again:")],
    };
  }
  return {
    code: reason === "NotFound" ? "service-gone" : "service-failed",
    summary: `it ${reason === "NotFound" ? "is gone from" : "has failed in"} Service Manager, and the operator does not create it again`,
    advice: [
      deletion(
        subject,
        `Delete the object${reason === "NotFound" ? "" : " and whatever it holds"}, then create it anew:`,
      ),
    ],
    destroys: subject.kind === instanceKind ? subject : undefined,
  };
}

function deletion(subject: Subject, say: string): Advice {
  return {
    say,
    run: svcat(...removalOf(subject)),
  };
}

async function whatBlocks(resource: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const ref = instanceOf(resource.object);
  const object = ref && (await reader.find(ref));
  const words = status(resource).message;
  if (!object) {
    return {
      code: "instance-missing",
      summary: "its instance does not exist",
      words,
      advice: [deletion(resource, "Provision or adopt the instance, or delete the binding:")],
    };
  }
  if (object !== "forbidden") {
    // The instance's deletion fails for as long as it has bindings, so this one is the root.
    if (isTerminating(object)) {
      const instance = { kind: instanceKind, object };
      const advice = [abandonAdvice(instance), unbindAndDestroy(resource)];
      return {
        code: "instance-terminating",
        summary: "its instance is being deleted",
        advice,
        destroys: instance,
      };
    }
    if (textAt(object, "status.ready") !== "True") {
      return waitsForInstance({ kind: instanceKind, object });
    }
  }
  const say = /is already taken|belongs to another binding/.test(words ?? "")
    ? "Its Secret's name is taken: delete that Secret, or bind with another --secret-name."
    : "If what the message names has passed, the operator has missed that. Any change to the binding's spec wakes it.";
  return { code: "binding-blocked", summary: "the operator holds it back", words, advice: [{ say }] };
}

async function troubleDeleting(resource: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { kind, object } = resource;
  const { phase, reason, message: words } = status(resource);
  if (reason === "Failed") return { ...noAccess(resource), words };
  if (reason === "CreateFailed") {
    return {
      code: "operator-backing-off",
      summary: "after a failed creation the operator ignores the object, even its deletion, for up to 3h",
      words,
      advice: [{ say: "Wait, or restart the operator, which forgets the delay." }],
      transient: true,
    };
  }
  if (phase !== "retrying") {
    return runningOperation(object) === "delete" ? deletionUnderWay("Service Manager") : undefined;
  }
  const found = await dependents(refOf(kind, object), reader);
  const bindings = visible(found) ?? [];
  if (bindings.length === 0) {
    const failing = {
      code: "deletion-failing",
      summary: "the deletion fails, and the operator keeps trying",
      words,
      advice: [mendAsReported],
    };
    const isBound = kind === instanceKind && /binding/i.test(words ?? "");
    if (!isBound) return refined(failing, knownErrors);
    const seesAll = (await reader.all(bindingKind, undefined)) !== "forbidden";
    return { ...failing, ...boundElsewhere(object, seesAll), destroys: resource };
  }
  const live = bindings.filter((binding) => !isTerminating(binding.object));
  return {
    code: "bindings-remain",
    summary: "the deletion fails, and it still has bindings",
    words,
    advice: live.length === 0 ? [] : [abandonAdvice(resource), ...live.slice(0, 5).map(unbindAndDestroy)],
    blockedBy: bindings,
    destroys: resource,
  };
}

/** Made in the cockpit or by another cluster, or abandoned here. */
function boundElsewhere(instance: KubeObject, seesAll: boolean): Pick<Cause, "summary" | "advice"> {
  const id = textAt(instance, "status.instanceID") ?? "with this name";
  const where = seesAll ? "only in Service Manager" : "only in Service Manager, or where you may not look";
  return {
    summary: `it has a binding that exists ${where}`,
    advice: [
      {
        say: `Find the bindings of instance ${id} in the BTP cockpit, or with \`btp list services/binding\`, and see who uses them.`,
      },
      {
        say: "Delete them there, or with `btp delete services/binding`. The operator then deletes the service and all its data.",
      },
    ],
  };
}
