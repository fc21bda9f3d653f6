import { groupBy } from "../../base/group-by.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { compareText } from "../../base/words.ts";
import { isOrphan, keyOfHolder, primaryOrphanOf } from "../../engine/holders.ts";
import { answersTo, type OrphanedService, orphanedService } from "../../engine/ledger/orphan-names.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { isFromNamespace, type LedgerRecord } from "../../engine/ledger/record.ts";
import type { UseCaseContext } from "../context.ts";
import { isOfChosenOperator, readLedger, recordsFrom, requireOrphan } from "../find-orphan.ts";

export interface OrphanListing {
  /** Each service once, however many records hold it. */
  rows: OrphanedService[];
  inOtherNamespaces: number;
  inOtherClusters: number;
}

/** An undefined namespace means all of them. */
export async function getOrphans(
  context: UseCaseContext,
  { name, namespace }: { name?: string; namespace?: string },
): Promise<OrphanListing> {
  const index = readLedger(context);
  const open =
    name === undefined
      ? await index.openRecords((record) => isOfChosenOperator(context, record))
      : [await requireOrphan(context, index, name)];
  const orphans = open.filter(isOrphan);
  const isListed = ({ record }: Orphan): boolean => name !== undefined || isFromNamespace(record, namespace);
  const rows = await inParallel([...groupBy(orphans.filter(isListed), keyOfHolder).values()], (records) =>
    orphanedService(index, primaryOrphanOf(records) ?? records[0]),
  );
  return {
    rows,
    inOtherNamespaces: new Set(orphans.map(keyOfHolder)).size - rows.length,
    inOtherClusters: open.filter(({ presence }) => presence === "other-cluster").length,
  };
}

export type ClosedRecord = LedgerRecord & Required<Pick<LedgerRecord, "closed">>;

/** In the order in which they were closed. */
export async function getClosedRecords(
  context: UseCaseContext,
  { name, namespace }: { name?: string; namespace?: string },
): Promise<ClosedRecord[]> {
  return (await recordsFrom(context, readLedger(context), namespace))
    .filter((record): record is ClosedRecord => record.closed !== undefined)
    .filter((record) => name === undefined || answersTo(record, name, context.allOperators))
    .sort((one, other) => compareText(one.closed.at, other.closed.at));
}
