// What follows when an object is dropped without a word to its broker.

import { svcat } from "../../base/advice.ts";
import { uidOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor, labelsFor, removalOf } from "../../operators/shared/naming.ts";
import { dependentsOf, secretOf } from "../relatives.ts";
import type { Batch, Change, Consequence } from "./consequence.ts";
import { ofRetaining } from "./retaining.ts";
import { unblockedDeletion } from "./service.ts";

export async function ofAbandoning(change: Change, batch: Batch): Promise<Consequence[]> {
  const { resource: subject } = change;
  const cautions = (await subject.operator.cautions?.(subject, batch.reader)) ?? [];
  return [
    ...(await (subject.kind.role === "binding" ? unblockedDeletion : leftBehind)(subject, batch)),
    ...(await ofRetaining(change, batch)),
    ...cautions.map((message): Consequence => ({ level: "warn", message })),
    ...(await lostSecret(change, batch)),
  ];
}

/** Pods may be using the Secret of an object that is not even being deleted. */
async function lostSecret(
  { resource: subject, keepsSecret }: Change,
  { reader }: Batch,
): Promise<Consequence[]> {
  const ref = secretOf(subject);
  if (keepsSecret || ref === undefined) return [];
  // An instance's Secret outlasts its failures.
  const isReady = subject.operator.status(subject).phase === "ready";
  if (!isReady && !(subject.kind.role === "instance" && (await reader.find(ref)))) return [];
  const message = `this also deletes the Secret of ${labelFor(subject)}, "${ref.name}"; add --keep-secret if pods still need it`;
  return [{ level: "ask", message }];
}

async function leftBehind(subject: Resource, { reader, actionOn }: Batch): Promise<Consequence[]> {
  const label = labelFor(subject);
  const dependents = await dependentsOf(subject, reader);
  if (dependents === "forbidden") {
    const message = `you may not list what depends on ${label}; whatever does is left behind`;
    return [{ level: "ask", message }];
  }
  const left = dependents.filter(({ object }) => actionOn(uidOf(object)) === undefined);
  if (left.length === 0) return [];
  const cascade = svcat(...removalOf(subject), "--abandon", "--cascade");
  const advice = left.every(({ kind }) => kind.role === "binding")
    ? [{ say: "To abandon its bindings too, now or later:", run: cascade }]
    : [];
  return [{ level: "ask", message: `abandoning ${label} leaves ${labelsFor(left)} behind`, advice }];
}
