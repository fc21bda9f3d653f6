import type { Command } from "commander";
import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import { attempt, inParallel } from "../../base/in-parallel.ts";
import { formatPrice } from "../../catalog/costs.ts";
import { idsOf, type LedgerRecord, labelOfRecord } from "../../lifecycle/ledger/record.ts";
import { NotFound } from "../../lifecycle/locate.ts";
import { confirm, requireAnswerable } from "../shared/confirm.ts";
import type { Context } from "../shared/context.ts";
import { withExamples } from "../shared/examples.ts";
import { dryRunOption, ignoreNotFoundOption, yesOption } from "../shared/flags.ts";
import { ledgerFor, requireOrphan } from "../shared/ledger.ts";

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
  const found = await inParallel([...new Set(names)], async (name) => {
    const outcome = await attempt(() => recordNamed(context, name));
    if ("value" in outcome) return [outcome.value];
    if (ignoreNotFound && outcome.error instanceof NotFound) return [];
    throw outcome.error;
  });
  const records = found.flat();
  if (records.length === 0) return;

  for (const record of records) {
    const cost = formatPrice(record);
    io.notice(
      `${labelOfRecord(record)}, ${record.action} at ${record.at} by ${record.by}${cost && `, ${cost}`}: ${idsOf(record)}`,
    );
  }
  io.warn(
    "forgetting deletes nothing: a service that still exists goes on costing money, and is listed nowhere",
  );
  if (!dryRun) await confirm(context, { yes, question: "Are you sure?" });
  const ledger = await ledgerFor(context);
  for (const record of records) {
    if (!dryRun) await ledger.close(record.uid, "forgotten");
    io.print(`orphan/${record.object.name} forgotten${dryRunSuffix(dryRun)}`);
  }
}

/** A binding often has its instance's name. Run twice, a script must not go on to forget the binding. */
async function recordNamed(context: Context, name: string): Promise<LedgerRecord> {
  const { record, source } = await requireOrphan(context, name);
  if (source?.kind.role === "instance" || record.object.name !== name) return record;
  const isNamesake = ({ object }: LedgerRecord): boolean =>
    object.name === name &&
    object.namespace === record.object.namespace &&
    object.kind !== record.object.kind;
  if (!(await (await ledgerFor(context)).read()).some(isNamesake)) return record;
  throw new NotFound(`the only orphan still called "${name}" is a ${record.object.noun}`, {
    advice: [{ say: `To forget that one, name it as ${labelOfRecord(record)}.` }],
  });
}
