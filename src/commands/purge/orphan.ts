import { type Command, Option } from "commander";
import { svcat } from "../../base/advice.ts";
import { dryRunSuffix } from "../../base/dry-run.ts";
import { UsageError } from "../../base/errors.ts";
import { idsOf, labelOfRecord } from "../../engine/ledger/record.ts";
import { filled, renderDetails } from "../../render/details.ts";
import type { Io } from "../../terminal/io.ts";
import { showConsequences } from "../../usecases/confirm-consequences.ts";
import { type PurgePreview, type PurgeRequest, purge } from "../../usecases/purge/purge.ts";
import { collectErrors } from "../cli/already-reported.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { seeHelp } from "../cli/parse-argv.ts";
import { requireAnswerable } from "../cli/user-interface.ts";
import {
  allNamespacesOption,
  booleanOption,
  dryRunOption,
  emptyValue,
  ignoreNotFoundOption,
  timeoutOption,
  yesOption,
} from "../flags/common.ts";
import { refuseEmptyNamespace, refuseNameEverywhere } from "../flags/targets.ts";

type Flags = Omit<PurgeRequest, "names" | "selection"> & {
  yes: boolean;
  all: boolean;
  allNamespaces: boolean;
  broker?: string;
};

export const purgeOrphanCommand: CommandSpec = {
  name: "orphan",
  aliases: ["orphans"],
  summary: "Have the broker delete an orphan, and its data",
  description:
    "Have the broker delete a service that was retained or abandoned, with all its data, or revoke an abandoned binding's credentials. " +
    "You are asked to type its name. It is refused while another object or record holds the same service. " +
    "Its record, and those of its bindings, are closed only once the broker has confirmed the deletion. " +
    "--all and --broker skip what was retained, and what workloads still use.",
  operands: "[names...]",
  options: () => [
    booleanOption("--all", "Every orphan of the namespace, in place of names", false),
    new Option("--broker <name>", "Every orphan of this broker, in place of names"),
    allNamespacesOption,
    yesOption,
    ignoreNotFoundOption,
    timeoutOption(),
    dryRunOption(),
  ],
  examples: [
    ["Delete a database that nobody needs any more", "purge orphan db -n shop"],
    ["Check that it could be purged", "purge orphan db -n shop --dry-run"],
    ["Clean up after a broker's outage", "purge orphan --broker acme -A"],
  ],
  async run(context, names: string[], flags: Flags, command: Command) {
    const { io } = context;
    const selection = selectionFrom(names, flags, command);
    if (selection) refuseEmptyNamespace(command);
    if (!flags.dryRun) requireAnswerable(context, flags.yes);
    const connected = await context.useCase(flags);
    const onPreview = (preview: PurgePreview): Promise<void> => showPreview(io, preview);
    const onPurged = (name: string): void => io.print(`orphan/${name} purged${dryRunSuffix(flags.dryRun)}`);
    await collectErrors(io, (errors) =>
      purge(connected, { names, selection, ...flags }, { onPreview, onPurged, ...errors }),
    );
  },
};

function selectionFrom(names: string[], flags: Flags, command: Command): PurgeRequest["selection"] {
  const { all, broker, allNamespaces } = flags;
  if (broker?.trim() === "") throw emptyValue("--broker");
  refuseNameEverywhere(names, flags);
  const isSelection = all || broker !== undefined;
  if (isSelection === names.length > 0)
    throw new UsageError("give either names, or --all or --broker", { advice: [seeHelp(command)] });
  return isSelection ? { allNamespaces, broker } : undefined;
}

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
