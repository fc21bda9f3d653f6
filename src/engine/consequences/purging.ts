import type { HolderIndex } from "../holders.ts";
import type { Orphan } from "../ledger/orphans.ts";
import { labelOfRecord } from "../ledger/record.ts";
import type { Consequence } from "./consequence.ts";
import { lossOf, lostCredentials } from "./service.ts";

/** An orphan has no object to change, and `preparePurge` has refused whatever another holder wants. */
export async function ofPurging(orphan: Orphan, holders: HolderIndex): Promise<Consequence[]> {
  const { record, source } = orphan;
  if (source === undefined) return [];
  const subject = { ...source, object: record.manifest };
  const start = `purging ${labelOfRecord(record)}`;
  if (source.kind.role === "binding")
    return [
      { effect: "revokes-credentials", subject, level: "ask", message: `${start} revokes its credentials` },
    ];
  return [
    { effect: "destroys-data", subject, level: "ask", message: `${start} destroys ${lossOf(subject)}` },
    ...(await lostCredentials(orphan, holders)).map(
      (what): Consequence => ({
        effect: "revokes-credentials",
        subject,
        level: "ask",
        message: `${start} also deletes ${what}`,
      }),
    ),
  ];
}
