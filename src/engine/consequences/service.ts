// Every way of destroying a service leads here, so none can skip the question of who else holds it.

import { type Advice, svcat } from "../../base/advice.ts";
import { listOf } from "../../base/words.ts";
import { isTerminating, uidOf } from "../../k8s/objects.ts";
import type { Recorded } from "../../operators/interface/deletion.ts";
import { holdsOwnFinalizer } from "../../operators/interface/kinds.ts";
import { visible } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor, removalOf } from "../../operators/shared/naming.ts";
import { isRetained } from "../delete.ts";
import {
  activeHolders,
  describeHolders,
  describeUnchecked,
  type HolderIndex,
  type Holders,
  isHeld,
  isOrphan,
  serviceOf,
} from "../holders.ts";
import type { Orphan } from "../ledger/orphans.ts";
import { forgetCommand, labelOfRecord } from "../ledger/record.ts";
import { bindingsOf, bindingsOutliveInstances, instanceOf, partsOf } from "../relatives.ts";
import { Refused } from "../run-steps.ts";
import type { Batch, Consequence } from "./consequence.ts";

/** Completes "destroys …". */
export function lossOf({ kind }: Pick<Resource, "kind">): string {
  return kind.role === "instance" ? "its service and all its data" : `the ${kind.noun} at the broker`;
}

/** The loss of the subject's service, with all that goes too. Refuses while another holder wants the service. */
export async function destroying(subject: Resource, loss: Consequence, batch: Batch): Promise<Consequence[]> {
  const others = await otherHolders(subject, batch);
  if (isHeld(others)) throw heldByOthers(subject, others);
  for (const part of await partsOf(subject, batch.reader)) {
    const ofPart = isRetained(part) ? undefined : await otherHolders(part, batch);
    if (ofPart && isHeld(ofPart)) throw heldByOthers(subject, ofPart);
  }

  const unchecked = describeUnchecked(others);
  return [
    loss,
    ...(await sideEffects(subject, batch)),
    ...(unchecked ? [{ level: "warn", message: unchecked } as const] : []),
  ];
}

/** What a deletion takes beyond its own service or credentials, and whether it may miss those. */
export async function sideEffects(subject: Resource, { reader, holders }: Batch): Promise<Consequence[]> {
  const { operator } = subject;
  const [collateral = [], credentials, doubt] = await Promise.all([
    operator.deletedWith?.(subject, reader, recordedIn(holders)),
    lostCredentials(subject, holders),
    operator.mayOutliveDeletion?.(subject, reader, recordedIn(holders)),
  ]);
  const start = `deleting ${labelFor(subject)}`;
  const messages = [
    ...[...collateral, ...credentials].map((what) => `${start} also deletes ${what}`),
    ...(doubt ? [`${start} may leave it at the broker, so it gets a record: ${doubt}`] : []),
  ];
  return messages.map((message) => ({ level: "ask", message }));
}

/** An instance that is scheduled for deletion waits for its bindings, and is deleted once the last has gone. */
export async function unblockedDeletion(binding: Resource, batch: Batch): Promise<Consequence[]> {
  if (bindingsOutliveInstances(binding.operator)) return [];
  const { reader, actionOn } = batch;
  const outcome = "once its last binding is gone, the broker WILL DELETE it and its data";
  const ref = binding.operator.facts(binding).instance;
  if (ref && (await reader.find(ref)) === "forbidden") {
    const message = `you may not read instance/${ref.name}; if it is scheduled for deletion, then ${outcome}`;
    return [{ level: "ask", message }];
  }
  const subject = await instanceOf(binding, reader);
  if (!subject || !isTerminating(subject.object) || !holdsOwnFinalizer(subject)) return [];
  if (actionOn(uidOf(subject.object)) === "abandon") return [];
  const staysBound = visible(await bindingsOf(subject, reader))?.some(
    ({ object }) => !isTerminating(object) && actionOn(uidOf(object)) === undefined,
  );
  if (staysBound) return [];
  const message = `${labelFor(subject)} is scheduled for deletion: ${outcome}`;
  return destroying(subject, { level: "ask", message, deletes: subject }, batch);
}

/** Those that want the service, which an object that the same command deletes does not. */
export async function otherHolders(subject: Resource, { holders, actionOn }: Batch): Promise<Holders> {
  const { objects, orphans, unchecked } = activeHolders(await holders.othersOf(subject));
  return {
    objects: objects.filter((other) => actionOn(uidOf(other.object)) !== "delete" || isRetained(other)),
    // A purge works through an object of its own, and has dealt with the records already.
    orphans: subject.operator.holding.isPurging?.(subject) ? [] : orphans,
    unchecked,
  };
}

export async function abandonedBindingsOf(
  holder: Resource | Orphan,
  holders: HolderIndex,
): Promise<Orphan[]> {
  const service = serviceOf(holder);
  return service?.kind.role === "instance" ? (await holders.bindingsOf(service)).filter(isOrphan) : [];
}

/** Completes "also deletes …". They may still be in use, from a Secret that was kept. */
export async function lostCredentials(holder: Resource | Orphan, holders: HolderIndex): Promise<string[]> {
  const labels = (await abandonedBindingsOf(holder, holders)).map(({ record }) => labelOfRecord(record));
  return labels.length > 0 ? [`the credentials of the abandoned ${listOf(labels)}`] : [];
}

export function recordedIn(holders: HolderIndex): Recorded {
  return async (kind) =>
    (await holders.openRecords(({ object }) => object.kind === kind.kind))
      .filter(({ source, presence }) => source?.kind === kind && presence !== "other-cluster")
      .map(({ record }) => record.manifest);
}

function heldByOthers(subject: Resource, others: Holders): Refused {
  const forget = others.orphans.slice(0, 1).map(
    ({ record }): Advice => ({
      say: "If nobody wants what that record keeps, close it, and then run this again:",
      run: forgetCommand(record),
    }),
  );
  return new Refused(
    `this would destroy the service of ${labelFor(subject)}, which is also held by ${describeHolders(others)}`,
    {
      advice: [
        {
          say: `To drop ${labelFor(subject)} and leave the service:`,
          run: svcat(...removalOf(subject), "--abandon", "--cascade"),
        },
        ...forget,
      ],
    },
  );
}
