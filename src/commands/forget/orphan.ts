import type { Command } from "commander";
import { changeOne } from "../../base/bulk.ts";
import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { formatPrice } from "../../catalog/costs.ts";
import { describeHolders, hasSameName, isOrphan, serviceOf } from "../../engine/holders.ts";
import { nameOfOrphan } from "../../engine/ledger/orphan-names.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { idsOf, labelOfRecord } from "../../engine/ledger/record.ts";
import { NotFound } from "../../engine/locate.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { dryRunOption, ignoreNotFoundOption, yesOption } from "../flags/common.ts";
import { confirm, requireAnswerable } from "../shared/confirm.ts";
import { type OrphanLookup, orphanLookup } from "../shared/orphans.ts";

interface Flags {
  yes: boolean;
  ignoreNotFound: boolean;
  dryRun?: DryRun;
}

export function addForgetOrphan(forget: Command, context: Context): void {
  const command = forget
    .command("orphan")
    .alias("orphans")
    .argument("<names...>")
    .summary("Stop listing an orphan")
    .description(
      "Close an orphan's record, once its service has been dealt with by other means. Nothing is deleted at the broker.",
    )
    .addOption(yesOption())
    .addOption(ignoreNotFoundOption())
    .addOption(dryRunOption())
    .action((names: string[], flags: Flags) => run(context, names, flags));
  withExamples(command, [["After deleting it in the provider's console", "forget orphan db -n shop"]]);
}

async function run(context: Context, names: string[], { yes, ignoreNotFound, dryRun }: Flags): Promise<void> {
  const { io } = context;
  if (!dryRun) requireAnswerable(context, yes);
  const lookup = await orphanLookup(context);
  const { damaged } = await lookup.index.scan();
  const copies = damaged.filter(({ name, uid }) => names.includes(name) || names.includes(uid));
  const isCopy = (given: string): boolean => copies.some(({ name, uid }) => given === name || given === uid);
  const found = await inParallel(
    names.filter((name) => !isCopy(name)),
    async (name) => {
      const outcome = await attempt(() => targetNamed(lookup, name));
      if ("value" in outcome) return [outcome.value];
      if (ignoreNotFound && outcome.error instanceof NotFound) return [];
      throw outcome.error;
    },
  );
  const targets = [...new Map(found.flat().map((target) => [target.orphan.record.uid, target])).values()];
  if (targets.length + copies.length === 0) return;

  for (const { place, problem } of copies) io.notice(`${place} is damaged: ${problem}`);
  for (const { orphan, others } of targets) {
    const { record } = orphan;
    const cost = formatPrice(record);
    io.notice(
      `${labelOfRecord(record)}, ${record.action} at ${record.at} by ${record.by}${cost && `, ${cost}`}: ${idsOf(record)}`,
    );
    if (others.length > 0)
      io.notice(`Its service is also recorded as ${describeHolders({ objects: [], orphans: others })}.`);
  }
  if (copies.length > 0 || targets.some(({ others }) => others.length === 0)) {
    io.warn(
      "forgetting deletes nothing: a service that still exists goes on costing money, and is listed nowhere",
    );
  }
  if (!dryRun) await confirm(context, { yes, question: "Are you sure?" });
  for (const copy of copies) {
    if (!dryRun) await changeOne(`orphan/${copy.name}`, () => lookup.ledger.setAside(copy));
    io.print(`orphan/${copy.name} forgotten${dryRunSuffix(dryRun)}`);
  }
  for (const { name, orphan, earlier } of targets) {
    if (!dryRun)
      for (const { record } of [...earlier, orphan])
        await changeOne(`orphan/${name}`, () => lookup.ledger.close(record.uid, "forgotten"));
    io.print(`orphan/${name} forgotten${dryRunSuffix(dryRun)}`);
  }
}

interface ResourceName {
  name: string;
  orphan: Orphan;
  /** The same service's other records under this name, which are listed as one with it. */
  earlier: Orphan[];
  /** Its records under other names, which stay open. */
  others: Orphan[];
}

async function targetNamed(lookup: OrphanLookup, given: string): Promise<ResourceName> {
  const { index } = lookup;
  const orphan = await lookup.require(given);
  const { record } = orphan;
  const name = await nameOfOrphan(index, orphan);
  // A binding often has its instance's name. Run twice, a script must not go on to forget the binding.
  if (name === labelOfRecord(record) && given.replace(/^orphans?\//, "") === record.object.name) {
    throw new NotFound(`the only orphan still called "${record.object.name}" is a ${record.object.noun}`, {
      advice: [{ say: `To forget that one, name it as ${name}.` }],
    });
  }
  const service = serviceOf(orphan);
  const records = service ? await index.recordsOf(service) : [];
  const twins = (
    await index.withPresence(records.filter(({ uid, closed }) => !closed && uid !== record.uid))
  ).filter(isOrphan);
  // An unverified record that is singled out by its ID may be a false one, and must not take the true one along.
  const isSingledOut = record.unverified && record.uid.startsWith(given.replace(/^orphans?\//, ""));
  const isEarlier = (twin: Orphan): boolean =>
    !isSingledOut && hasSameName(twin.record.object, record.object);
  return { name, orphan, earlier: twins.filter(isEarlier), others: twins.filter((twin) => !isEarlier(twin)) };
}
