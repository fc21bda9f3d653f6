import { inNamespace, kubectl, svcat } from "../../../base/advice.ts";
import { isTrueAt, textAt } from "../../../base/values.ts";
import { isTerminating, nameOf, namespaceOf } from "../../../k8s/objects.ts";
import type { Cause } from "../../interface/diagnosis.ts";
import type { Subject } from "../../interface/kinds.ts";
import { type CachedReader, visible } from "../../interface/reader.ts";
import type { Status } from "../../interface/status.ts";
import { abandonAdvice } from "../../shared/deletion-advice.ts";
import { argumentsFor, removalAdvice, retryAdvice } from "../../shared/naming.ts";
import { finishRotation, rotationOf } from "../../shared/rotating.ts";
import { isHeld } from "../adoption/hold.ts";
import { clusterScope, instanceKind } from "../kinds.ts";
import { instanceRefOf, type Lineage, lineageOf } from "../references.ts";
import { foreignSecretOf } from "../secret-owner.ts";
import { statusOf } from "../status.ts";
import { blockingBroker, deregistered } from "./broker.ts";
import { givenUp, unresolved } from "./common.ts";
import { explainReason } from "./reasons.ts";

const forbiddenLineage: Lineage = {
  scope: clusterScope,
  class: "forbidden",
  plan: "forbidden",
  broker: "forbidden",
  brokerName: undefined,
};

export async function diagnoseBinding(resource: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const { object } = resource;
  const status = statusOf(resource);
  const ref = instanceRefOf(object);
  const found = ref && (await reader.find(ref));
  if (found === undefined) return instanceGone(resource, ref?.name ?? "");
  if (!isTerminating(object)) {
    if (isHeld(object, "bound") && status.phase !== "ready") return halfMade(resource);
    const taken = await secretTaken(resource, reader);
    if (taken || status.phase === "ready") return taken;
  }

  const visibleInstance = visible(found);
  const instance = visibleInstance && { kind: instanceKind, object: visibleInstance };
  const lineage = instance ? await lineageOf(instance.object, reader) : forbiddenLineage;
  // The deletion of an instance goes ahead as soon as its last binding is gone.
  const waiting = instance && isTerminating(instance.object) ? instance : undefined;
  const cause =
    status.phase === "failed"
      ? stopped(resource, status, waiting)
      : ((instance && deregistered(instance.object, lineage)) ??
        (await blockingBroker(lineage, status, reader)) ??
        explainReason(status) ??
        unresolved(resource, status) ??
        (instance && waitsForInstance(resource, status, instance)));
  return cause && { speaker: lineage.brokerName, destroys: waiting, ...cause };
}

/** Its status blames a Secret, and creating that would have the controller bind a second time. */
function halfMade(binding: Subject): Cause {
  const again = { say: "Run the same move or adopt command again." };
  return {
    code: "binding-unfinished",
    summary: "the rotation, move or adoption that made it was not finished",
    advice: [rotationOf(binding.object) ? finishRotation(binding) : again],
  };
}

function instanceGone(resource: Subject, name: string): Cause | undefined {
  const namespace = namespaceOf(resource.object);
  const wasBound = ["Required", "Failed"].includes(textAt(resource.object, "status.unbindStatus") ?? "");
  if (!wasBound && isTerminating(resource.object)) return undefined;
  return {
    code: "instance-gone",
    summary: wasBound
      ? `its instance ${name} is gone, so it can never be unbound`
      : `its instance ${name} does not exist`,
    culprit: `instance ${namespace}/${name} gone`,
    advice: [
      wasBound
        ? {
            say: "Bring the instance back, if it was retained or abandoned:",
            run: svcat("adopt", name, ...inNamespace(namespace)),
          }
        : removalAdvice(resource, "Provision that instance, or remove the binding:"),
    ],
  };
}

async function secretTaken({ object }: Subject, reader: CachedReader): Promise<Cause | undefined> {
  const foreign = await foreignSecretOf(object, reader);
  if (foreign === undefined) return undefined;
  return {
    code: "secret-has-other-owner",
    summary: `its Secret "${foreign.name}" belongs to ${foreign.owner}, and an unbind would delete it all the same`,
    advice: [
      {
        say: "If nothing needs that Secret, delete it and the binding writes its own. To see it:",
        run: kubectl("describe", "secret", foreign.name, ...inNamespace(namespaceOf(object))),
      },
    ],
  };
}

function stopped(resource: Subject, status: Status, waiting: Subject | undefined): Cause {
  if (isTerminating(resource.object)) return { ...givenUp(resource, status), destroys: waiting };
  const known = explainReason(status);
  const cause: Cause = {
    summary: "the bind failed, and the controller has stopped trying",
    words: status.message,
    ...known,
    code: "bind-failed",
    advice: known
      ? [...known.advice, removalAdvice(resource, "To remove the failed binding:")]
      : [retryAdvice(resource)],
  };
  if (waiting === undefined) return cause;
  const say = "Remove the failed binding, and the broker deletes its instance's service and all its data:";
  return { ...cause, advice: [abandonAdvice(waiting), removalAdvice(resource, say)] };
}

function waitsForInstance({ object }: Subject, status: Status, instance: Subject): Cause | undefined {
  const isBusy = isTrueAt(instance.object, "status.asyncOpInProgress");
  if (status.reason !== "ErrorInstanceNotReady" && !(isBusy && isTerminating(object))) return undefined;
  return {
    code: "waits-for-instance",
    summary: `it waits for instance/${nameOf(instance.object)}`,
    blockedBy: [instance],
    transient: true,
    advice: [{ say: "See what the instance is doing:", run: svcat("describe", ...argumentsFor(instance)) }],
  };
}
