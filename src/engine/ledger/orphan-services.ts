import { groupBy } from "../../base/group-by.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { type HolderIndex, type Holders, keyOfHolder, principalOf, wantingIt } from "../holders.ts";
import { nameOfOrphan } from "./orphan-names.ts";
import type { Orphan } from "./orphans.ts";

/** One service that was let go, under the record that speaks for it. */
export interface OrphanedService extends Orphan {
  /** As the command line takes it. */
  name: string;
  others: Holders;
}

export async function orphanedService(index: HolderIndex, orphan: Orphan): Promise<OrphanedService> {
  const [name, others] = await Promise.all([nameOfOrphan(index, orphan), index.othersOf(orphan)]);
  return { ...orphan, name, others: wantingIt(others) };
}

/** Each service once, however many of these records hold it. */
export function orphanedServices(index: HolderIndex, orphans: Orphan[]): Promise<OrphanedService[]> {
  return inParallel([...groupBy(orphans, keyOfHolder).values()], (records) =>
    orphanedService(index, principalOf(records) ?? records[0]),
  );
}
