import type { Command } from "commander";
import { inNamespace, svcat } from "../../base/advice.ts";
import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import { idsOf, type LedgerRecord, labelOfRecord } from "../../lifecycle/ledger/record.ts";
import { NotFound } from "../../lifecycle/locate.ts";
import { preparePurge, purge } from "../../lifecycle/purge.ts";
import { renderDetails } from "../../render/details.ts";
import { confirmByTyping, requireAnswerable } from "../shared/confirm.ts";
import type { Context } from "../shared/context.ts";
import { withExamples } from "../shared/examples.ts";
import { dryRunOption, ignoreNotFoundOption, timeoutOption, yesOption } from "../shared/flags.ts";
import { ledgerFor, requireOrphan } from "../shared/ledger.ts";
import { narrating } from "../shared/narrating.ts";

interface Flags {
  yes: boolean;
  ignoreNotFound: boolean;
  dryRun?: DryRun;
  timeout: number;
}

export function addPurgeOrphan(parent: Command, context: Context): void {
  const command = parent
    .command("orphan")
    .alias("orphans")
    .argument("<name>")
    .summary("Have the broker delete an orphan, and its data")
    .description(
      "Have the broker delete a service that was retained or abandoned, with all its data. " +
        "You are asked to type its name. Its record is closed only once the broker has confirmed the deletion.",
    )
    .addOption(yesOption())
    .addOption(ignoreNotFoundOption())
    .addOption(timeoutOption())
    .addOption(dryRunOption())
    .action((name: string, flags: Flags) => run(name, flags, context));
  withExamples(command, [
    ["Delete a database that nobody needs any more", "purge orphan db -n shop"],
    ["Check that it could be purged", "purge orphan db -n shop --dry-run"],
  ]);
}

async function run(name: string, flags: Flags, context: Context): Promise<void> {
  const { yes, dryRun, timeout } = flags;
  if (!dryRun) requireAnswerable(context, yes);
  const [session, ledger] = await Promise.all([context.session(), ledgerFor(context)]);
  const orphan = await requireOrphan(context, name, { presences: ["gone"] }).catch((error) => {
    if (!(error instanceof NotFound && flags.ignoreNotFound)) throw error;
  });
  if (!orphan) return;

  await preparePurge(session, orphan);
  const expected = orphan.record.object.name;
  await preview(context, orphan.record);
  if (!dryRun) await confirmByTyping(context, { yes, expected, question: `Type ${expected} to delete it:` });
  const label = `orphan/${expected}`;
  await narrating(context, label, ({ onStep }) =>
    purge(session, ledger, orphan, { dryRun, timeout, onStep }),
  );
  context.io.print(`${label} purged${dryRunSuffix(dryRun)}`);
}

async function preview({ io }: Context, record: LedgerRecord): Promise<void> {
  const { object, broker, reason } = record;
  const fields: [string, string][] = [
    ["Was", `${labelOfRecord(record)} in namespace ${object.namespace}`],
    ["Plan", `${record.className ?? "?"}/${record.planName ?? "?"}`],
    ["Broker", [broker?.name, broker?.url].filter(Boolean).join(", ")],
    ["IDs", idsOf(record)],
    ["Let go", `${record.action} at ${record.at} by ${record.by}${reason ? `: ${reason}` : ""}`],
  ];
  io.tellRendered(await renderDetails([{ fields }], io.stderr));
  io.tell("THE BROKER WILL DELETE THIS SERVICE AND ALL ITS DATA. THIS CANNOT BE UNDONE.", "alarm");
  io.advise([
    {
      say: "Make sure that no other cluster has adopted it. To keep it instead:",
      run: svcat("adopt", object.name, ...inNamespace(object.namespace)),
    },
  ]);
}
