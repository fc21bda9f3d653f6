import { svcat } from "../../base/advice.ts";
import { dryRunSuffix } from "../../base/dry-run.ts";
import { idsOf, labelOfRecord } from "../../engine/ledger/record.ts";
import { filled, renderDetails } from "../../render/details.ts";
import type { Io } from "../../terminal/io.ts";
import { showConsequences } from "../../usecases/confirm-consequences.ts";
import { type PurgePreview, type PurgeRequest, purge } from "../../usecases/purge/purge.ts";
import { collectErrors } from "../cli/already-reported.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { requireAnswerable } from "../cli/use-case-context.ts";
import { dryRunOption, ignoreNotFoundOption, timeoutOption, yesOption } from "../flags/common.ts";

type Flags = Omit<PurgeRequest, "names"> & { yes: boolean };

export const purgeOrphanCommand: CommandSpec = {
  name: "orphan",
  aliases: ["orphans"],
  summary: "Have the broker delete an orphan, and its data",
  description:
    "Have the broker delete a service that was retained or abandoned, with all its data, or revoke an abandoned binding's credentials. " +
    "You are asked to type its name. It is refused while another object or record holds the same service. " +
    "Its record, and those of its bindings, are closed only once the broker has confirmed the deletion.",
  operands: "<names...>",
  options: () => [yesOption, ignoreNotFoundOption, timeoutOption(), dryRunOption()],
  examples: [
    ["Delete a database that nobody needs any more", "purge orphan db -n shop"],
    ["Check that it could be purged", "purge orphan db -n shop --dry-run"],
  ],
  async run(context, names: string[], flags: Flags) {
    const { io } = context;
    if (!flags.dryRun) requireAnswerable(context, flags.yes);
    const connected = await context.useCase(flags);
    const onPreview = (preview: PurgePreview): Promise<void> => showPreview(io, preview);
    const onPurged = (name: string): void => io.print(`orphan/${name} purged${dryRunSuffix(flags.dryRun)}`);
    await collectErrors(io, (errors) =>
      purge(connected, { names, ...flags }, { onPreview, onPurged, ...errors }),
    );
  },
};

async function showPreview(io: Io, { targets, consequences, adoption }: PurgePreview): Promise<void> {
  const sections = targets.map((target) => ({ fields: fieldsOf(target) }));
  io.tellRendered(await renderDetails(sections, io.stderr));
  showConsequences(io, consequences);
  if (targets.every(({ source }) => source?.kind.role === "binding")) {
    io.tell("THE BROKER WILL REVOKE THESE CREDENTIALS. WHATEVER STILL USES THEM STOPS WORKING.", "alarm");
    return;
  }
  const what = targets.length === 1 ? "THIS SERVICE AND ALL ITS DATA" : "THESE SERVICES AND ALL THEIR DATA";
  io.tell(`THE BROKER WILL DELETE ${what}. THIS CANNOT BE UNDONE.`, "alarm");
  io.advise([
    adoption
      ? {
          say: "Make sure that no other cluster has adopted it. To keep it instead:",
          run: svcat("adopt", ...adoption),
        }
      : { say: "Make sure that no other cluster has adopted any of it." },
  ]);
}

function fieldsOf({ record, through }: PurgePreview["targets"][number]): ReturnType<typeof filled> {
  const { object, broker, reason } = record;
  return filled([
    ["Was", `${labelOfRecord(record)} in namespace ${object.namespace}`],
    ["Plan", [record.className, record.planName].filter(Boolean).join("/")],
    ["Broker", [broker?.name, broker?.url].filter(Boolean).join(", ")],
    ["Through", through],
    ["IDs", idsOf(record)],
    ["Let go", `${record.action} at ${record.at} by ${record.by}${reason ? `: ${reason}` : ""}`],
  ]);
}
