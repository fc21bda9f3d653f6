// What follows when an operator is made to carry out a deletion.

import { svcat } from "../../base/advice.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { count } from "../../base/words.ts";
import { isTerminating, namespaceOf, uidOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { abandonAdvice } from "../../operators/shared/deletion-advice.ts";
import { labelFor, labelFrom, labelsFor, removalOf } from "../../operators/shared/naming.ts";
import { isRetained } from "../delete.ts";
import { describeHolders, isHeld } from "../holders.ts";
import { blockingBindingsOf, dependentsOf, leavesOf } from "../relatives.ts";
import { Refused } from "../run-steps.ts";
import type { Batch, Change, Consequence } from "./consequence.ts";
import { ofRetaining } from "./retaining.ts";
import { destroying, lossOf, otherHolders, sideEffects, unblockedDeletion } from "./service.ts";

export async function ofDeleting(change: Change, batch: Batch): Promise<Consequence[]> {
  const { resource: subject, partOf } = change;
  // Asking again for a deletion changes nothing.
  if (isTerminating(subject.object)) return [];
  const label = labelFor(subject);
  if (subject.kind.role === "broker") return stranding(subject, batch);
  if (subject.kind.role === "binding") {
    const message = `unbinding ${label} revokes its credentials${andItsSecret(subject)}`;
    return [
      { level: partOf ? "ask" : "note", message, deletes: subject },
      ...(await sideEffects(subject, batch)),
      ...(await unblockedDeletion(subject, batch)),
    ];
  }
  // One that the operator has not yet seen may make its service at any moment.
  if (subject.operator.mustSpare?.(subject) && !subject.operator.status(subject).unseen) {
    const message = `${label} never made its service, so whatever has that name at the broker is left alone`;
    return [{ level: "note", message }];
  }
  if (subject.kind.isComposite) return ofDeletingComposite(subject, batch);
  if (isRetained(subject)) return [...(await ofRetaining(change, batch)), ...lostSecret(subject, partOf)];
  if (subject.operator.serviceState?.(subject)) return [];

  const staying = (await blockingBindingsOf(subject, batch.reader)).filter(
    ({ object }) => !isTerminating(object) && batch.actionOn(uidOf(object)) === undefined,
  );
  if (staying.length === 0) {
    const message = `deleting ${label} destroys ${lossOf(subject)}${andItsSecret(subject)}`;
    return destroying(subject, { level: "note", message, deletes: subject }, batch);
  }
  const message = `${label} still has ${labelsFor(staying)}, so its deletion will wait: whenever its last binding is removed, the broker WILL DELETE it and its data`;
  const advice = [{ say: "To unbind and delete it now:", run: svcat(...removalOf(subject), "--cascade") }];
  return destroying(subject, { level: "ask", message, advice }, batch);
}

async function ofDeletingComposite(subject: Resource, batch: Batch): Promise<Consequence[]> {
  const ofLeaves = await inParallel(await leavesOf(subject, batch.reader), (resource) =>
    ofDeleting({ action: "delete", resource, partOf: subject }, batch).catch((error) => {
      if (error instanceof Refused)
        error.advice.splice(0, 1, abandonAdvice(subject, "To leave every service, and drop the objects:"));
      throw error;
    }),
  );
  return [
    ...ofLeaves.flat().map((each): Consequence => (each.deletes ? { ...each, level: "ask" } : each)),
    ...(await sideEffects(subject, batch)),
  ];
}

function lostSecret(subject: Resource, whole = subject): Consequence[] {
  const name = subject.operator.facts(subject).secretName;
  if (name === undefined) return [];
  const message = `the service of ${labelFor(subject)} stays, but its Secret "${name}" is deleted, and may hold the only copy of a password`;
  return [{ level: "ask", message, advice: [abandonAdvice(whole, "To keep the Secret too:")] }];
}

/** Days may have passed since the deletion was asked for, and someone may have come to rely on the service. */
export async function ofResuming({ resource: subject }: Change, batch: Batch): Promise<Consequence[]> {
  const label = labelFor(subject);
  if (subject.kind.role === "binding") {
    const message = `${label} is scheduled for deletion: retrying revokes its credentials`;
    return [{ level: "note", message, deletes: subject }, ...(await unblockedDeletion(subject, batch))];
  }
  if (isRetained(subject)) return [];
  const message = `${label} is scheduled for deletion: retrying destroys ${lossOf(subject)}`;
  return destroying(subject, { level: "ask", message, deletes: subject }, batch);
}

export async function ofReplacing(
  { resource: subject, isInUse }: Change,
  batch: Batch,
): Promise<Consequence[]> {
  const start = `retrying ${labelFor(subject)} deletes it and creates it anew`;
  if (isInUse) {
    const message = `${start}: this revokes the credentials of ${labelFor(subject)}, which running pods may still use`;
    return [{ level: "ask", message, deletes: subject }];
  }
  if (subject.kind.role === "binding") {
    const message = `${start}, which revokes any credentials that the failed attempt made`;
    return [{ level: "note", message, deletes: subject }];
  }
  const message = `${start}, which destroys anything that the failed attempt made`;
  const consequence: Consequence = { level: "note", message, deletes: subject };
  return subject.operator.serviceState?.(subject) ? [consequence] : destroying(subject, consequence, batch);
}

export async function ofStoppingRetention(change: Change, batch: Batch): Promise<Consequence[]> {
  const { resource: subject } = change;
  const label = labelFor(subject);
  if ((subject.operator.facts(subject).deletionPolicy ?? "delete") === "delete") return [];
  if (isTerminating(subject.object)) {
    const message = `${label} is scheduled for deletion: the policy delete destroys ${lossOf(subject)} at once`;
    return destroying(subject, { level: "ask", message, deletes: subject }, batch);
  }
  const message = `with the policy delete, deleting ${label} or its namespace, with any tool, destroys ${lossOf(subject)}`;
  const others = await otherHolders(subject, batch);
  if (!isHeld(others)) return [{ level: "note", message }];
  return [{ level: "ask", message: `${message}, though ${describeHolders(others)} holds it too` }];
}

function andItsSecret(resource: Resource): string {
  const name = resource.operator.facts(resource).secretName;
  return name === undefined ? "" : `, and deletes the Secret "${name}"`;
}

async function stranding(subject: Resource, { reader }: Batch): Promise<Consequence[]> {
  const label = labelFor(subject);
  const instances = await dependentsOf(subject, reader);
  if (instances === "forbidden") {
    const message = `you may not list the instances of ${label}; any that it has will be stranded`;
    return [{ level: "ask", message }];
  }
  if (instances.length === 0) return [];
  const message = `this strands ${count(instances.length, "instance")}: without ${label} nothing can update, bind or deprovision them, and they go on costing money`;
  const details = instances.map((instance) => labelFrom(namespaceOf(subject.object), instance));
  return [{ level: "ask", message, details }];
}
