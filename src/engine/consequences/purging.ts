import type { HolderIndex } from "../holders.ts";
import type { Orphan } from "../ledger/orphans.ts";
import { labelOfRecord } from "../ledger/record.ts";
import type { Consequence } from "./consequence.ts";
import { lossOf, lostCredentials } from "./service.ts";

/** An orphan has no object to change, and `preparePurge` has refused whatever another holder wants. */
export async function ofPurging(
  orphan: Orphan,
  deletedWith: string[],
  holders: HolderIndex,
): Promise<Consequence[]> {
  const { record, source } = orphan;
  if (source === undefined) return [];
  const loss = source.kind.role === "binding" ? "revokes its credentials" : `destroys ${lossOf(source)}`;
  const others = [...(await lostCredentials(orphan, holders)), ...deletedWith].map(
    (what) => `also deletes ${what}`,
  );
  return [loss, ...others].map((does) => ({
    level: "ask",
    message: `purging ${labelOfRecord(record)} ${does}`,
  }));
}
