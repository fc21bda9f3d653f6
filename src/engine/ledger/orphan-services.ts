import { activeHolders, type HolderIndex, type Holders } from "../holders.ts";
import { nameOfOrphan } from "./orphan-names.ts";
import type { Orphan } from "./orphans.ts";

/** One orphaned service, under the record that speaks for it. */
export interface OrphanedService extends Orphan {
  /** As the command line takes it. */
  name: string;
  others: Holders;
}

export async function orphanedService(index: HolderIndex, orphan: Orphan): Promise<OrphanedService> {
  const [name, others] = await Promise.all([nameOfOrphan(index, orphan), index.othersOf(orphan)]);
  return { ...orphan, name, others: activeHolders(others) };
}
