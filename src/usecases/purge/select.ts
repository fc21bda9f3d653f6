// Which orphans `--all` and `--broker` take. What someone may still want has to be named.

import { groupBy } from "../../base/group-by.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { briefListOf } from "../../base/words.ts";
import { type Consumers, describeUnlisted, findConsumers } from "../../engine/consumers.ts";
import { activeHolders, type HolderIndex, keyOfHolder, keyOfService } from "../../engine/holders.ts";
import { nameOfOrphan } from "../../engine/ledger/orphan-names.ts";
import { asLostService, type Orphan } from "../../engine/ledger/orphans.ts";
import { secretsHolding } from "../../engine/secrets-holding.ts";
import type { Links } from "../../operators/interface/holders.ts";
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
  const secrets = new Map(
    await inParallel(
      families.flat(),
      async (orphan) => [orphan, await secretsHolding(index, orphan)] as const,
    ),
  );
  const consumersOf = await findConsumers(context, [...secrets.values()].flat());

  const judged = await inParallel(families, async (family) => {
    const reasons = await inParallel(family, (orphan) =>
      whySkipped(context, index, orphan, (secrets.get(orphan) ?? []).map(consumersOf)),
    );
    const why = reasons.find(Boolean);
    return inParallel(family.filter(isSelected), async (orphan) => {
      const { namespace = cluster.namespace } = orphan.record.object;
      const place = namespace === cluster.namespace ? "" : ` in ${namespace}`;
      return { ...orphan, name: (await nameOfOrphan(index, orphan)) + place, why };
    });
  });
  const byReason = groupBy(judged.flat(), ({ why }) => why);
  for (const [why, skipped] of byReason) if (why) reportSkipped(context, why, skipped);
  if (byReason.size === 0) {
    const where = allNamespaces ? "" : ` from namespace ${cluster.namespace}`;
    reporter.notice(`No orphans${broker === undefined ? "" : ` of broker ${broker}`} found${where}.`);
  }
  return byReason.get(undefined) ?? [];
}

export function reportSkipped({ reporter }: UseCaseContext, why: string, skipped: NamedOrphan[]): void {
  const names = briefListOf(skipped.map(({ name }) => `orphan/${name}`));
  reporter.notice(`Skipped unless named, ${why}: ${names}.`);
}

/** A service with its bindings, or a composite or a login with its parts. They are purged together or not at all. */
async function familiesOf(index: HolderIndex, orphans: Orphan[]): Promise<Orphan[][]> {
  const owners = new Map(orphans.flatMap((owner) => linksOf(owner).parts.map((key) => [key, owner])));
  const keyed = await inParallel(orphans, async (orphan) => {
    // A set ends the walk where damaged records own each other.
    const above = new Set([orphan]);
    for (const each of above) above.add(owners.get(linksOf(each).asPart) ?? each);
    const top = [...above].at(-1) ?? orphan;
    const instance = await index.instanceOf(top.record);
    return { orphan, key: instance ? keyOfService(instance) : keyOfHolder(top) };
  });
  return [...groupBy(keyed, ({ key }) => key).values()].map((family) => family.map(({ orphan }) => orphan));
}

function linksOf({ record, source }: Orphan): Required<Links> {
  const links = source?.operator.holding.linksOf?.(asLostService(record, source));
  return { asPart: links?.asPart ?? record.uid, parts: links?.parts ?? record.parts ?? [] };
}

/** Completes "Skipped unless named, …". */
async function whySkipped(
  { operators }: UseCaseContext,
  index: HolderIndex,
  orphan: Orphan,
  consumers: Consumers[],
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
  if (consumers.some(({ workloads }) => workloads.length > 0)) return "as workloads use the credentials";
  const gap = consumers.map(describeUnlisted).find(Boolean);
  return gap && `as ${gap}`;
}
