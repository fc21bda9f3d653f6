import { svcat } from "../../base/advice.ts";
import { messageOf } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { unlessForbidden } from "../../k8s/errors.ts";
import type { Kind } from "../../k8s/objects.ts";
import type { Session } from "../session.ts";
import { clusterIdOf } from "./draft.ts";
import { type DamagedRecord, type Merged, mergeRecords } from "./merge.ts";
import type { LedgerRecord } from "./record.ts";
import type { RecordStore } from "./record-store.ts";
import type { Submissions } from "./submissions.ts";

export interface Scan {
  /** The latest of each record, oldest first, closed ones and other clusters' included. */
  records: LedgerRecord[];
  /** Completes "you may not read …". Empty when all was read. */
  unread: string[];
  /** What `setAside` takes. A record of a newer format is not damaged. */
  damaged: DamagedRecord[];
}

/** Reads every place that keeps records, and carries on past what is forbidden or damaged. */
export async function scanLedger(
  session: Session,
  { shared, local, submissions }: { shared: RecordStore; local: RecordStore; submissions: Submissions },
  { kinds, warn }: { kinds: Kind[]; warn: boolean },
): Promise<{ scan: Scan; merged: Merged }> {
  const { cluster, reporter } = session;
  const [inCluster, submitted, onDisk] = await Promise.all([
    unlessForbidden(shared.all(), undefined),
    submissions.all(),
    attempt(() => local.all()),
  ]);
  const merged = mergeRecords({
    storedRecords: [...(inCluster ?? []), ...("value" in onDisk ? onDisk.value : [])],
    submissions: submitted ?? [],
    cluster: {
      server: cluster.server,
      id: submitted?.length ? await clusterIdOf(session) : undefined,
    },
    kinds,
  });
  const forbidden = [
    inCluster === undefined && `the ledger in ${shared.place}`,
    inCluster !== undefined && submitted === undefined && "the records that developers submitted",
  ];
  const unread = forbidden.filter((part) => part !== false);
  if (warn) {
    const isAllForbidden = inCluster === undefined && !submitted?.length;
    for (const part of unread) {
      reporter.warn(
        `you may not read ${part}, so ${isAllForbidden ? "only this machine's records are shown" : "some records may be missing"}`,
      );
    }
    if ("error" in onDisk) reporter.warn(`cannot read this machine's records: ${messageOf(onDisk.error)}`);
    for (const { place, name, problem, isNewer } of merged.damaged) {
      const advice = { say: "Repair it, or stop this warning with:", run: svcat("forget", "orphan", name) };
      reporter.warn(`skipped ${place}: ${problem}`, isNewer ? [] : [advice]);
    }
  }
  const scan = {
    records: [...merged.records.values()].sort((one, other) => one.at.localeCompare(other.at)),
    unread,
    damaged: merged.damaged.filter(({ isNewer }) => !isNewer),
  };
  return { scan, merged };
}
