import { Failure } from "../../base/errors.ts";
import { excerpt } from "../../base/words.ts";
import { nameOf, namespaceOf, uidOf } from "../../k8s/objects.ts";
import { idNames } from "../../operators/interface/ledger.ts";
import type { Resource } from "../../operators/operator.ts";
import { describeHolder, describeUnchecked, type HolderIndex, serviceOf } from "../holders.ts";
import type { Session } from "../session.ts";
import type { Orphan } from "./orphans.ts";
import { forgetCommand, type LedgerRecord, labelOfRecord } from "./record.ts";

/** Controllers put an ID into a URL as it is, where `./ID`, `ID#` or upper case may reach the service `id`. */
const plainId = /^[a-z0-9][a-z0-9._~:-]*$/;

/**
 * Purge and adopt act on a record's word with an administrator's rights. An unverified record is trusted only
 * while nothing else that we can see puts its service elsewhere.
 */
export async function requireTrusted(session: Session, index: HolderIndex, orphan: Orphan): Promise<void> {
  const { record } = orphan;
  const service = serviceOf(orphan);
  if (!record.unverified || record.closed || service === undefined) return;
  const { namespace } = record.object;
  const refusal = (reason: string): Failure =>
    new Failure(`the record of ${labelOfRecord(record)} is unverified, and ${reason}; nothing was changed`, {
      details: ["Any developer can submit a record, and can write anything in it."],
      advice: [{ say: "If the record is false, close it:", run: forgetCommand(record) }],
    });

  const id = record.ids[idNames.instance];
  if (id !== undefined && !plainId.test(id))
    throw refusal(`its ID "${excerpt(id)}" may be another spelling of someone else's`);

  // Not `othersOf`: that leaves out whatever has the record's UID, which a submitter chooses.
  const [holders, records] = await Promise.all([
    index.holdersOf(service, [namespace]),
    index.recordsOf(service),
  ]);
  // An earlier run of the same command may have left its object where this one would put it.
  const isOurs = ({ object }: Resource): boolean =>
    nameOf(object) === `purge-${record.uid}` ||
    namespaceOf(object) === namespace ||
    (namespaceOf(object) === session.cluster.namespace && uidOf(object) !== record.uid);
  const otherHolder = holders.objects.find((holder) => !isOurs(holder));
  if (otherHolder) throw refusal(`its service is held by ${describeHolder(otherHolder)}`);
  const ours = new Set(holders.objects.map(({ object }) => uidOf(object)));
  // A forgotten service may well exist still.
  const conflicting = records.find(
    ({ uid, object, closed }) =>
      object.namespace !== namespace &&
      !ours.has(uid) &&
      (closed === undefined || closed.how === "forgotten"),
  );
  if (conflicting) {
    const where = `${labelOfRecord(conflicting)} in namespace ${conflicting.object.namespace}`;
    throw refusal(`another record gives its service to ${where}`);
  }
  // The wrong broker would confirm a deletion, and so close the true record.
  const isAtAnotherBroker = ({ closed, ids, broker }: LedgerRecord): boolean =>
    closed === undefined &&
    (contradicts(record.ids[idNames.class], ids[idNames.class]) ||
      contradicts(record.broker?.url, broker?.url));
  if (records.some(isAtAnotherBroker))
    throw refusal("another record puts its service in another class or broker");
  const unchecked = describeUnchecked(holders);
  if (unchecked !== undefined) {
    throw new Failure(`the record of ${labelOfRecord(record)} is unverified, and ${unchecked}`, {
      advice: [{ say: "Ask someone who has the roles svcat-break-glass and svcat-ledger-writer." }],
    });
  }
  session.reporter.warn(
    `the record of ${labelOfRecord(record)} is unverified: only its submitter says that this service belonged to namespace ${namespace}`,
  );
}

/** Leaving a known value out counts too. */
function contradicts(claimed: string | undefined, known: string | undefined): boolean {
  return known !== undefined && claimed !== known;
}
