// An abandon that was killed leaves a record of an object that lives on. When its service is later deleted in the
// ordinary way, that record would turn into a false orphan.

import { svcat } from "../../base/advice.ts";
import { second } from "../../base/duration.ts";
import { refOf, uidOf } from "../../k8s/objects.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor, removalOf } from "../../operators/shared/naming.ts";
import { type HolderIndex, type ServiceRef, serviceOf } from "../holders.ts";
import { closeService } from "../ledger/close-service.ts";
import { asLostService } from "../ledger/orphans.ts";
import { forgetCommand, type LedgerRecord, labelOfRecord } from "../ledger/record.ts";
import type { LedgerSession } from "../ledger/session.ts";
import type { Session } from "../session.ts";
import { verifyDeletion } from "../verify-deletion.ts";
import { watchLag, watchObject } from "../watch.ts";
import type { Forecast } from "./forecast.ts";
import { abandonedBindingsOf } from "./service.ts";

/** How long a command that does not wait stays for the broker's answer, when a record depends on it. */
const answerTimeout = 10 * second;
/** Does the work, and closes the records of each doomed service that is then seen to be deleted. */
export async function closingRecords<T>(
  session: LedgerSession,
  { doomed, holders }: Pick<Forecast, "doomed" | "holders">,
  { waits }: { waits: boolean },
  work: () => Promise<T>,
): Promise<T> {
  if (doomed.length === 0) return work();
  const open = (await holders.scan()).records.filter(({ closed }) => closed === undefined);
  const byUid = new Map(open.map((record) => [record.uid, record]));
  const cancel = new AbortController();
  const watched: { resource: Resource; records: LedgerRecord[]; proof: Promise<boolean> }[] = [];
  try {
    for (const resource of doomed) {
      const own = byUid.get(uidOf(resource.object));
      const bindings = (await abandonedBindingsOf(resource, holders)).map(({ record }) => record);
      const records = [...(own ? [own] : []), ...bindings, ...(await takenAlong(resource, holders))];
      if (records.length > 0)
        watched.push({ resource, records, ...(await watchForProof(session, resource, cancel.signal)) });
    }
    const result = await work();
    if (watched.length === 0) return result;
    await Promise.race([
      Promise.all(watched.map(({ proof }) => proof)),
      session.clock.sleep(waits ? watchLag : answerTimeout, AbortSignal.any([cancel.signal, session.signal])),
    ]);
    cancel.abort();
    for (const { resource, records, proof } of watched) {
      const service = (await proof) ? serviceOf(resource) : undefined;
      if (service === undefined) await explainOpen(session, resource, records);
      else reportClosed(session, await closeWithContents(session, holders, resource, service));
    }
    return result;
  } finally {
    cancel.abort();
  }
}

/** The open records, in this cluster, of what the platform deletes along with this service. */
async function takenAlong(resource: Resource, holders: HolderIndex): Promise<LedgerRecord[]> {
  const { operator } = resource;
  if (operator.takesAlong === undefined) return [];
  const inside = await holders.openRecords((record) => {
    const source = holders.sourceOf(record);
    return (
      source?.operator === operator && operator.takesAlong?.(resource, asLostService(record, source)) === true
    );
  });
  return inside.filter(({ presence }) => presence !== "other-cluster").map(({ record }) => record);
}

async function closeWithContents(
  { ledger }: LedgerSession,
  holders: HolderIndex,
  resource: Resource,
  service: ServiceRef,
): Promise<LedgerRecord[]> {
  const contents = await takenAlong(resource, holders);
  for (const { uid } of contents) await ledger.close(uid, "deleted");
  return [...contents, ...(await closeService(ledger, holders, service, "deleted"))];
}

/** The proof is in the object's last states, so this returns only once the watch is open. */
function watchForProof(
  session: Session,
  resource: Resource,
  cancel: AbortSignal,
): Promise<{ proof: Promise<boolean> }> {
  const { operator, kind, object } = resource;
  if (!canProve(resource)) return Promise.resolve({ proof: Promise.resolve(false) });
  return new Promise((opened) => {
    let isProven = false;
    let vanished: Resource | undefined;
    const proof: Promise<boolean> = watchObject(
      session,
      refOf(kind, object),
      { cancel },
      (present, final) => {
        opened({ proof });
        const seen = present ?? final;
        if (seen === undefined || uidOf(seen) !== uidOf(object)) return true;
        if (present === undefined) vanished = { ...resource, object: seen };
        isProven = operator.serviceState?.({ ...resource, object: seen }) === "deleted";
        return isProven || present === undefined;
      },
    )
      .then(
        async () =>
          isProven ||
          (vanished !== undefined && (await verifyDeletion(session, vanished))?.state === "deleted"),
      )
      .catch(() => false)
      .finally(() => opened({ proof }));
  });
}

function canProve({ operator }: Resource): boolean {
  return (operator.serviceState ?? operator.verifyDeletion) !== undefined;
}

function reportClosed({ reporter }: Session, records: LedgerRecord[]): void {
  for (const record of records)
    reporter.notice(
      `The broker confirmed the deletion, so the record of ${labelOfRecord(record)} is closed.`,
    );
}

async function explainOpen(session: Session, resource: Resource, records: LedgerRecord[]): Promise<void> {
  const present = await session.cluster.get(refOf(resource.kind, resource.object));
  const canWait = present && uidOf(present) === uidOf(resource.object) && canProve(resource);
  for (const record of records) {
    session.reporter.warn(
      `the record of ${labelOfRecord(record)} stays open, because nothing has confirmed the deletion of ${labelFor(resource)}`,
      [
        canWait
          ? { say: "To wait for the broker, and close it:", run: svcat(...removalOf(resource), "--wait") }
          : { say: "Once you have checked at the broker:", run: forgetCommand(record) },
      ],
    );
  }
}
