import type { Command } from "commander";
import { inNamespace, svcat } from "../../base/advice.ts";
import { formatPrice } from "../../catalog/costs.ts";
import type { Orphan } from "../../lifecycle/ledger/orphans.ts";
import { labelOfRecord } from "../../lifecycle/ledger/record.ts";
import { isUnsupported } from "../../operators/operator.ts";
import { filled, renderDetails, type Section } from "../../render/details.ts";
import type { Cell } from "../../render/surface.ts";
import type { Io } from "../../terminal/io.ts";
import type { Context } from "../shared/context.ts";
import { withExamples } from "../shared/examples.ts";
import { openRecords, orphanAsData, requireOrphan } from "../shared/ledger.ts";
import { type OutputFlags, outputOption, printData } from "../shared/output.ts";

export function addDescribeOrphan(describe: Command, context: Context): void {
  const command = describe
    .command("orphan")
    .alias("orphans")
    .argument("<name>")
    .summary("Show an orphan's record, and how to clean it up")
    .description(
      "Show an orphan's record, and the requests that delete it by hand. NAME may also be KIND/NAME, or the record's ID.",
    )
    .addOption(outputOption())
    .action((name: string, flags: OutputFlags) => run(context, name, flags));
  withExamples(command, [["An instance that was in the namespace shop", "describe orphan db -n shop"]]);
}

async function run(context: Context, name: string, flags: OutputFlags): Promise<void> {
  const { io } = context;
  const orphan = await requireOrphan(context, name);
  if (await printData(context, flags, orphanAsData(orphan), [`orphan/${orphan.record.object.name}`])) return;
  const open = await openRecords(context, undefined);
  const bindings = bindingsLeftBy(orphan, open);
  const sections: Section[] = [
    { fields: fieldsOf(orphan) },
    { title: "IDs", fields: Object.entries(orphan.record.ids) },
    { title: "Next steps", lines: nextSteps(io, orphan, open) },
    ...[...bindings, orphan].map(({ record, source }) => ({
      title: `To delete ${labelOfRecord(record)} by hand${record === orphan.record && bindings.length > 0 ? ", after its bindings" : ""}`,
      lines: source?.operator.cleanUp(record.object.kind, record) ?? [
        `This release does not know the operator "${record.operator}".`,
      ],
    })),
  ];
  io.printRendered(await renderDetails(sections, io.stdout));
}

/** A broker may refuse to delete an instance that still has bindings. */
function bindingsLeftBy({ record: instance, source }: Orphan, open: Orphan[]): Orphan[] {
  const ids = Object.entries(instance.ids);
  if (source?.kind.role !== "instance" || ids.length === 0) return [];
  return open.filter(
    (other) =>
      other.presence === "gone" &&
      other.source?.kind.role === "binding" &&
      ids.slice(0, 1).every(([key, id]) => other.record.ids[key] === id),
  );
}

function fieldsOf({ record, presence }: Orphan): [string, Cell][] {
  const { object, cluster, broker } = record;
  return filled([
    ["Name", object.name],
    ["Namespace", object.namespace],
    ["Kind", `${object.kind} (${record.operator})`],
    [
      "Status",
      presence === "gone"
        ? record.action
        : `${record.action}; you may not read whether its object still exists`,
    ],
    ["When", record.at],
    ["By", record.by],
    ["Reason", record.reason],
    ["Class", record.className],
    ["Plan", record.planName],
    ["Cost", formatPrice(record)],
    ["Broker", [broker?.name, broker?.url].filter(Boolean).join(" at ")],
    ["Last error", record.lastError],
    ["Cluster", [cluster.context, cluster.server].filter(Boolean).join(" at ")],
    ["Record", record.uid],
  ]);
}

function nextSteps(io: Io, { record, source }: Orphan, open: Orphan[]): string[] {
  const { name, namespace, noun } = record.object;
  const hasNamesake = open.some(
    ({ record: other }) =>
      other.uid !== record.uid &&
      other.object.namespace === namespace &&
      labelOfRecord(other) === labelOfRecord(record),
  );
  const word = hasNamesake ? record.uid : noun === "instance" ? name : labelOfRecord(record);
  const named = [word, ...inNamespace(namespace)];
  const adoption =
    source?.kind.role === "instance" && !isUnsupported(source.operator.adoption)
      ? source.operator.adoption
      : undefined;
  const steps: [string, string[] | undefined][] = [
    ["To take it back:", adoption && ["adopt", ...named]],
    [
      "To have the broker delete it:",
      adoption && !isUnsupported(adoption.purge) ? ["purge", "orphan", ...named] : undefined,
    ],
    ["To close the record once it is dealt with:", ["forget", "orphan", ...named]],
  ];
  return steps.flatMap(([say, words]) => (words ? [say, `  ${io.spell(svcat(...words))}`] : []));
}
