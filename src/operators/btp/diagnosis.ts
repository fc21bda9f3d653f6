import { type Advice, svcat } from "../../base/advice.ts";
import { textAt } from "../../base/values.ts";
import {
  type Address,
  addressOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  namespaceOf,
} from "../../k8s/objects.ts";
import { addFinalizer } from "../../k8s/patch.ts";
import { argumentsFor, labelFor, removalOf, retryAdvice } from "../naming.ts";
import type { Cause, Operator, Resource, Subject } from "../operator.ts";
import { holdsOwnFinalizer } from "../operator.ts";
import { deletionUnderWay, mendAsReported, missingParameters, waitsForInstance } from "../shared/causes.ts";
import { kubectlOn } from "../shared/objects.ts";
import { type Hidden, type Survey, visible } from "../survey.ts";
import { bindingKind, instanceKind, instanceOf, isDeletionPrevented, preventDeletion } from "./kinds.ts";
import { runningOperation, status } from "./status.ts";

function instanceKeyOf(binding: KubeObject): string | undefined {
  const instance = instanceOf(binding);
  return instance && `${instance.namespace}/${instance.name}`;
}

/** A binding may be in any namespace. A user who may not list them all gets those beside the instance. */
export async function dependents(
  operator: Operator,
  { kind, namespace, name }: Address,
  survey: Survey,
): Promise<Resource[] | Hidden> {
  if (kind !== instanceKind) return [];
  const bindingsIn = (scope: string | undefined): Promise<KubeObject[] | Hidden> =>
    survey.where(bindingKind, scope, instanceKeyOf, `${namespace}/${name}`);
  const objects = visible(await bindingsIn(undefined)) ?? (await bindingsIn(namespace));
  return objects === "hidden" ? objects : objects.map((object) => ({ operator, kind: bindingKind, object }));
}

export function liftProtection(subject: Subject): Advice {
  return {
    say: "If it really is to go, lift the protection first:",
    run: kubectlOn(subject, "annotate", `${preventDeletion}-`),
  };
}

export async function diagnose(resource: Resource, survey: Survey): Promise<Cause | undefined> {
  if (isTerminating(resource.object)) return troubleDeleting(resource, survey);
  if (await holdsUpNamespace(resource, survey)) {
    return {
      code: "deletion-prevented",
      summary: `its namespace is being deleted, and the annotation ${preventDeletion} keeps it from going`,
      advice: [liftProtection(resource)],
    };
  }
  const { phase, reason, message } = status(resource);
  if (hasLostFinalizer(resource)) return lostFinalizer(resource);
  if (reason === "Blocked") return whatBlocks(resource, survey);
  if (phase === "ready" || phase === "working") return undefined;
  return (await missingParameters(resource.object, survey)) ?? { ...failure(resource), words: message };
}

/** The operator restores its finalizer on anything but a ready instance. */
export function hasLostFinalizer(subject: Subject): boolean {
  return subject.kind === instanceKind && status(subject).phase === "ready" && !holdsOwnFinalizer(subject);
}

export function lostFinalizer(subject: Subject): Cause {
  const patch = JSON.stringify([addFinalizer(subject.object, instanceKind.finalizer ?? "")]);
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

async function holdsUpNamespace({ kind, object }: Subject, survey: Survey): Promise<boolean> {
  if (kind !== instanceKind || !isDeletionPrevented(object)) return false;
  const namespace = visible(
    await survey.find({ kind: coreKinds.namespace, name: namespaceOf(object) ?? "" }),
  );
  return namespace !== undefined && isTerminating(namespace);
}

const noAccess: Cause = {
  code: "no-access",
  summary: "the operator cannot get at Service Manager",
  advice: [{ say: "Check the Secret sap-btp-service-operator that applies to this namespace." }],
};

function failure(subject: Subject): Cause {
  const { phase, reason } = status(subject);
  if (reason === "Failed") return noAccess;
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
      summary: "the last update failed, and the operator does not repeat it",
      advice: [retryAdvice(subject, "Once the cause is mended, send it again:")],
    };
  }
  return {
    code: reason === "NotFound" ? "service-gone" : "service-failed",
    summary: `it ${reason === "NotFound" ? "is gone from" : "has failed in"} Service Manager, and the operator does not create it again`,
    advice: [deletion(subject, "Delete the object, then create it anew:")],
  };
}

function deletion(subject: Subject, say: string): Advice {
  return {
    say,
    run: svcat(...removalOf(subject)),
  };
}

async function whatBlocks(resource: Resource, survey: Survey): Promise<Cause | undefined> {
  const address = instanceOf(resource.object);
  const object = address && (await survey.find(address));
  const words = status(resource).message;
  if (!object) {
    return {
      code: "instance-missing",
      summary: "its instance does not exist",
      words,
      advice: [deletion(resource, "Provision or adopt the instance, or delete the binding:")],
    };
  }
  if (object !== "hidden") {
    // The instance's deletion fails for as long as it has bindings, so this one is the root.
    if (isTerminating(object)) {
      const advice = [deletion(resource, "Delete the binding:")];
      return { code: "instance-terminating", summary: "its instance is being deleted", advice };
    }
    if (textAt(object, "status.ready") !== "True") {
      return waitsForInstance({ operator: resource.operator, kind: instanceKind, object });
    }
  }
  return {
    code: "binding-blocked",
    summary: "the operator holds it back",
    words,
    advice: [
      { say: "If its Secret's name is taken, delete that Secret or bind with another --secret-name." },
    ],
  };
}

async function troubleDeleting(resource: Resource, survey: Survey): Promise<Cause | undefined> {
  const { operator, kind, object } = resource;
  const { phase, reason, message: words } = status(resource);
  if (reason === "Failed") return { ...noAccess, words };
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
  const bindings = visible(await dependents(operator, addressOf(kind, object), survey)) ?? [];
  if (bindings.length === 0) {
    const advice = [mendAsReported];
    return {
      code: "deletion-failing",
      summary: "the deletion fails, and the operator keeps trying",
      words,
      advice,
    };
  }
  const live = bindings.filter((binding) => !isTerminating(binding.object));
  return {
    code: "bindings-remain",
    summary: "the deletion fails, and it still has bindings",
    words,
    advice: live.slice(0, 5).map((binding) => deletion(binding, `Delete ${labelFor(binding)}:`)),
    blockedBy: bindings,
  };
}
