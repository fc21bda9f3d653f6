import { changeOne } from "../../base/bulk.ts";
import type { DryRun } from "../../base/dry-run.ts";
import { distinctBy } from "../../base/group-by.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { formatPrice } from "../../catalog/costs.ts";
import { describeHolders, type HolderIndex, hasSameName, isOrphan, serviceOf } from "../../engine/holders.ts";
import { nameOfOrphan, withoutOrphanPrefix } from "../../engine/ledger/orphan-names.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { idsOf, labelOfRecord } from "../../engine/ledger/record.ts";
import { NotFound } from "../../engine/locate.ts";
import type { UseCaseContext } from "../context.ts";
import { readLedger, requireOrphan } from "../find-orphan.ts";

export interface ForgetRequest {
  /** Of orphans, or of damaged records. */
  names: string[];
  ignoreNotFound: boolean;
  dryRun?: DryRun;
}

export async function forget(
  context: UseCaseContext,
  { names, ignoreNotFound, dryRun }: ForgetRequest,
  onForgotten: (name: string) => void,
): Promise<void> {
  const { ledger, reporter, ui } = context;
  const index = readLedger(context);
  const damaged = (await index.scan()).damaged.filter(
    ({ name, uid }) => names.includes(name) || names.includes(uid),
  );
  const isDamaged = (given: string): boolean =>
    damaged.some(({ name, uid }) => given === name || given === uid);
  const found = await inParallel(
    names.filter((name) => !isDamaged(name)),
    async (name) => {
      const outcome = await attempt(() => findTarget(context, index, name));
      if ("value" in outcome) return [outcome.value];
      if (ignoreNotFound && outcome.error instanceof NotFound) return [];
      throw outcome.error;
    },
  );
  const targets = distinctBy(found.flat(), ({ orphan }) => orphan.record.uid);
  if (targets.length + damaged.length === 0) return;

  for (const { place, problem } of damaged) reporter.notice(`${place} is damaged: ${problem}`);
  for (const { orphan, others } of targets) {
    const { record } = orphan;
    const cost = formatPrice(record);
    reporter.notice(
      `${labelOfRecord(record)}, ${record.action} at ${record.at} by ${record.by}${cost && `, ${cost}`}: ${idsOf(record)}`,
    );
    if (others.length > 0)
      reporter.notice(
        `Its service is also recorded as ${describeHolders({ objects: [], orphans: others })}.`,
      );
  }
  if (damaged.length > 0 || targets.some(({ others }) => others.length === 0)) {
    reporter.warn(
      "forgetting deletes nothing: a service that still exists goes on costing money, and is listed nowhere",
    );
  }
  if (!dryRun) await ui.confirm("Are you sure?");
  for (const stored of damaged) {
    if (!dryRun) await changeOne(`orphan/${stored.name}`, () => ledger.setAside(stored));
    onForgotten(stored.name);
  }
  for (const { name, orphan, earlier } of targets) {
    if (!dryRun)
      for (const { record } of [...earlier, orphan])
        await changeOne(`orphan/${name}`, () => ledger.close(record.uid, "forgotten"));
    onForgotten(name);
  }
}

interface Target {
  name: string;
  orphan: Orphan;
  /** The same service's other records under this name, which are listed as one with it. */
  earlier: Orphan[];
  /** Its records under other names, which stay open. */
  others: Orphan[];
}

async function findTarget(context: UseCaseContext, index: HolderIndex, given: string): Promise<Target> {
  const orphan = await requireOrphan(context, index, given);
  const { record } = orphan;
  const name = await nameOfOrphan(index, orphan);
  // A binding often has its instance's name. Run twice, a script must not go on to forget the binding.
  if (name === labelOfRecord(record) && withoutOrphanPrefix(given) === record.object.name) {
    throw new NotFound(`the only orphan still called "${record.object.name}" is a ${record.object.noun}`, {
      advice: [{ say: `To forget that one, name it as ${name}.` }],
    });
  }
  const service = serviceOf(orphan);
  const records = service ? await index.recordsOf(service) : [];
  const siblings = (
    await index.withPresence(records.filter(({ uid, closed }) => !closed && uid !== record.uid))
  ).filter(isOrphan);
  // An unverified record that is singled out by its ID may be a false one, and must not take the true one along.
  const isSingledOut = record.unverified && record.uid.startsWith(withoutOrphanPrefix(given));
  const isEarlier = (sibling: Orphan): boolean =>
    !isSingledOut && hasSameName(sibling.record.object, record.object);
  return {
    name,
    orphan,
    earlier: siblings.filter(isEarlier),
    others: siblings.filter((sibling) => !isEarlier(sibling)),
  };
}
