import { svcat } from "../../base/advice.ts";
import { finalizersOf, isTerminating, namespaceOf, refOf } from "../../k8s/objects.ts";
import type { Subject } from "../interface/kinds.ts";
import { foreignFinalizers, holdsOwnFinalizer } from "../interface/kinds.ts";
import { type CachedReader, visible } from "../interface/reader.ts";
import { deleteUnchanged, done, type Step } from "../interface/steps.ts";
import { removeFinalizersThenDelete, removeOwnFinalizers } from "../shared/finalizers.ts";
import { findNamespaceOf } from "../shared/finding.ts";
import { argumentsFor, labelFor } from "../shared/naming.ts";
import { bindingKind, superStreamKind } from "./kinds.ts";
import { anchor, isAnchored, partsOf, retainStream, superStreamOf } from "./ownership.ts";
import { retention } from "./retention.ts";
import { deletionPolicyOf, hasDeclared } from "./status.ts";

/**
 * The operator deletes whatever it sees terminating, with its finalizer or without. So the object must be
 * retained first or, where there is no such field, vanish without ever being seen to terminate.
 */
export async function abandon(subject: Subject, reader: CachedReader): Promise<Step> {
  const { kind, object } = subject;
  const terminating = isTerminating(object);
  if (terminating && kind !== superStreamKind && !holdsOwnFinalizer(subject)) return done;

  const owner = terminating ? undefined : await superStreamOf(subject, reader);
  if (owner) return abandonFirst([owner], `${labelFor(owner)} would declare it again at once`);

  const parts = await partsOf(subject, reader);
  if (parts === "forbidden") {
    return {
      action: "refuse",
      reason: "you may not list the objects that it owns, which would be deleted with it",
    };
  }
  const liveParts = parts.filter((part) => !isTerminating(part.object));
  if (kind === superStreamKind) return abandonSuperStream(subject, liveParts, reader);
  if (kind === bindingKind && liveParts[0]) return waitUntilAbandoned(liveParts[0]);
  if (liveParts.length > 0)
    return abandonFirst(liveParts, "the permissions that it owns would be deleted with it");

  // It vanishes unseen. A patch would not do: the webhook may deny it, as it has denied the operator's own.
  if (finalizersOf(object).length === 0) return deleteUnchanged(subject);
  const policy = deletionPolicyOf(subject);
  if (policy === "delete") return retention.next(subject, "retain", reader);
  if (policy === "retain") return terminating ? removeOwnFinalizers(subject) : deleteUnchanged(subject);

  const others = foreignFinalizers({ kind, object });
  if (others.length === 0) return removeFinalizersThenDelete(subject);
  return {
    action: "refuse",
    reason: `no order is safe while ${others.join(", ")} holds it: the operator deletes from RabbitMQ whatever it sees terminating`,
    advice: [{ say: "Have that finalizer's controller let go of the object, then abandon it." }],
  };
}

/** Without its permission and its exchange, a binding's credentials would be of no use. */
export async function abandonedWith(subject: Subject, reader: CachedReader): Promise<Subject[]> {
  return subject.kind === bindingKind ? (visible(await partsOf(subject, reader)) ?? []) : [];
}

function waitUntilAbandoned(part: Subject): Step {
  return {
    action: "wait",
    for: `${labelFor(part)} to be abandoned first`,
    until: { ref: refOf(part.kind, part.object), holds: (now) => now === undefined || isTerminating(now) },
  };
}

export async function cautions(subject: Subject): Promise<string[]> {
  const label = labelFor(subject);
  if (subject.kind === superStreamKind) {
    return [
      `the parts of ${label} stay, as objects of their own; its streams are retained, but its exchange and bindings cannot be, and go with the namespace`,
    ];
  }
  return hasDeclared(subject.object)
    ? []
    : [`${label} never declared anything, so whatever has its name in RabbitMQ may be someone else's`];
}

async function abandonSuperStream(subject: Subject, parts: Subject[], reader: CachedReader): Promise<Step> {
  const unretained = parts.find((part) => deletionPolicyOf(part) === "delete");
  if (unretained) return retainStream(unretained);
  const loose = parts.find((part) => !isAnchored(part));
  if (!loose) return isTerminating(subject.object) ? done : deleteUnchanged(subject);
  const namespace = await findNamespaceOf(subject.object, reader);
  if (namespace) return anchor(loose, namespace);
  return {
    action: "refuse",
    reason: `you may not read namespace ${namespaceOf(subject.object)}, which has to take over its queues`,
  };
}

function abandonFirst(subjects: Subject[], reason: string): Step {
  const advice = subjects.map((subject) => ({
    say: `Abandon ${labelFor(subject)} first:`,
    run: svcat("deprovision", ...argumentsFor(subject), "--abandon"),
  }));
  return { action: "refuse", reason, advice };
}
