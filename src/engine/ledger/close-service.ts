import { type HolderIndex, isOrphan, type ServiceRef } from "../holders.ts";
import type { Ledger } from "./ledger.ts";
import type { LedgerRecord } from "./record.ts";

/**
 * Once a service is known to be deleted: closes this cluster's records of it and of its bindings, and returns
 * them. The bindings go first, so that a run which is killed leaves the service listed, to be dealt with again.
 */
export async function closeService(
  ledger: Ledger,
  index: HolderIndex,
  service: ServiceRef,
  how: string,
): Promise<LedgerRecord[]> {
  const own = new Set(await index.recordsOf(service));
  const [bindings, records] = await Promise.all([
    index.bindingsOf(service),
    index.openRecords((record) => own.has(record)),
  ]);
  const closing = [
    ...bindings.filter(isOrphan),
    ...records.filter(({ presence }) => presence !== "other-cluster"),
  ].map(({ record }) => record);
  for (const { uid } of closing) await ledger.close(uid, how);
  return closing;
}
