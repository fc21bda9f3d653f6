// Which orphans `--all` and `--broker` take. What someone may still want has to be named.

import { groupBy } from "../../base/group-by.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { briefListOf } from "../../base/words.ts";
import { type ConsumerLookup, describeUnlisted, findConsumers } from "../../engine/consumers.ts";
import { activeHolders, type HolderIndex, keyOfHolder, keyOfService } from "../../engine/holders.ts";
import { nameOfOrphan } from "../../engine/ledger/orphan-names.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { secretOf } from "../../engine/relatives.ts";
import type { ObjectRef } from "../../k8s/objects.ts";
import type { UseCaseContext } from "../context.ts";
import { isOfChosenOperator } from "../find-orphan.ts";

export interface OrphanSelection {
  allNamespaces: boolean;
  /** Undefined means every broker's. */
  broker: string | undefined;
}

/** `name` is for people: it says which namespace, where that is not the user's. */
export type NamedOrphan = Orphan & { name: string };

export async function selectOrphans(
  context: UseCaseContext,
  index: HolderIndex,
  { allNamespaces, broker }: OrphanSelection,
): Promise<NamedOrphan[]> {
  const { cluster, reporter } = context;
  // Those outside the selection count too, since one of them may be the reason to skip.
  const open = await index.openRecords((record) => isOfChosenOperator(context, record));
  const orphans = open.filter(({ presence }) => presence === "gone" || presence === "unknown");
  const isSelected = ({ record }: Orphan): boolean =>
    (allNamespaces || record.object.namespace === cluster.namespace) &&
    (broker === undefined || record.broker?.name === broker);
  const families = (await familiesOf(index, orphans)).filter((family) => family.some(isSelected));
  const consumersOf = await findConsumers(context, families.flat().flatMap(secretsOf));

  const judged = await inParallel(families, async (family) => {
    const reasons = await inParallel(family, (orphan) => whySkipped(context, index, orphan, consumersOf));
    const why = reasons.find(Boolean);
    return inParallel(family.filter(isSelected), async (orphan) => {
      const { namespace = cluster.namespace } = orphan.record.object;
      const place = namespace === cluster.namespace ? "" : ` in ${namespace}`;
      return { ...orphan, name: (await nameOfOrphan(index, orphan)) + place, why };
    });
  });
  const byReason = groupBy(judged.flat(), ({ why }) => why);
  for (const [why, skipped] of byReason) {
    if (why)
      reporter.notice(
        `Skipped unless named, ${why}: ${briefListOf(skipped.map(({ name }) => `orphan/${name}`))}.`,
      );
  }
  if (byReason.size === 0) {
    const where = allNamespaces ? "" : ` from namespace ${cluster.namespace}`;
    reporter.notice(`No orphans${broker === undefined ? "" : ` of broker ${broker}`} found${where}.`);
  }
  return byReason.get(undefined) ?? [];
}

/** A service with its bindings, or a composite with its parts. They are purged together or not at all. */
async function familiesOf(index: HolderIndex, orphans: Orphan[]): Promise<Orphan[][]> {
  const owners = new Map(orphans.flatMap((owner) => (owner.record.parts ?? []).map((uid) => [uid, owner])));
  const keyed = await inParallel(orphans, async (orphan) => {
    // A set ends the walk where damaged records own each other.
    const above = new Set([orphan]);
    for (const each of above) above.add(owners.get(each.record.uid) ?? each);
    const top = [...above].at(-1) ?? orphan;
    const instance = await index.instanceOf(top.record);
    return { orphan, key: instance ? keyOfService(instance) : keyOfHolder(top) };
  });
  return [...groupBy(keyed, ({ key }) => key).values()].map((family) => family.map(({ orphan }) => orphan));
}

function secretsOf({ record, source }: Orphan): ObjectRef[] {
  const secret = source && secretOf({ ...source, object: record.manifest });
  return secret ? [secret] : [];
}

/** Completes "Skipped unless named, …". */
async function whySkipped(
  { operators }: UseCaseContext,
  index: HolderIndex,
  orphan: Orphan,
  consumersOf: ConsumerLookup,
): Promise<string | undefined> {
  const { record, presence } = orphan;
  // It still has its matcher unless the user has asked for this operator.
  const unreached = operators.find(({ id, matcher }) => matcher && id === record.operator);
  if (unreached) return `or with --operator ${unreached.id}`;
  if (record.action === "retained") return "as retained";
  if (record.move) return "as being moved";
  if (record.unverified) return "as unverified";
  if (presence !== "gone") return "as you may not read whether the object is gone";
  if (activeHolders(await index.othersOf(orphan)).objects.length > 0) return "as held by a live object";
  const [consumers] = secretsOf(orphan).map(consumersOf);
  if (consumers?.workloads.length) return "as workloads use the credentials";
  const gap = consumers && describeUnlisted(consumers);
  return gap && `as ${gap}`;
}
