import { namespaceOf } from "../../k8s/objects.ts";
import type { OrphanQuery } from "../../operators/interface/ledger.ts";
import { activeHolders, type HolderIndex, serviceOf } from "../holders.ts";
import { type Orphan, requireLostService } from "./orphans.ts";

/** All that an operator needs to reach an orphan's service. An unverified record reaches no namespace but its own. */
export async function queryFor(index: HolderIndex, orphan: Orphan): Promise<OrphanQuery> {
  const { record } = orphan;
  const { namespace } = record.object;
  const isVerified = !record.unverified;
  const [own, parent] = [serviceOf(orphan), await index.instanceOf(record)];
  const former = (own ? await index.recordsOf(own) : []).filter(({ unverified }) => !unverified);

  // A binding's instance may have moved since.
  const holders = parent ? activeHolders(await index.holdersOf(parent, [namespace])).objects : [];
  const beside = holders.find(({ object }) => namespaceOf(object) === namespace);
  const formerInstance = (parent ? await index.recordsOf(parent) : []).findLast(
    ({ object, unverified }) => object.namespace === namespace || (isVerified && !unverified),
  );
  return {
    lost: requireLostService(orphan).lost,
    isVerified,
    formerUids: [record.uid, ...former.map(({ uid }) => uid)],
    instance: (beside ?? (isVerified ? holders[0] : undefined))?.object,
    formerInstance: formerInstance?.manifest,
  };
}
