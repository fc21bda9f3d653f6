import type { Command } from "commander";
import { inNamespace, svcat } from "../../base/advice.ts";
import { formatPrice } from "../../catalog/costs.ts";
import {
  describeHolder,
  describeUnchecked,
  type HolderIndex,
  hasSameName,
  isOrphan,
  isSameHolder,
  serviceOf,
} from "../../engine/holders.ts";
import { type OrphanedService, orphanedService } from "../../engine/ledger/orphan-services.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { labelOfRecord } from "../../engine/ledger/record.ts";
import { adoptionArguments, canBeAdopted } from "../../engine/namesakes.ts";
import { readableMessage } from "../../operators/messages.ts";
import { isUnsupported } from "../../operators/operator.ts";
import { describeWithheld } from "../../operators/secret-parameters.ts";
import { filled, renderDetails, type Section } from "../../render/details.ts";
import type { Cell } from "../../render/surface.ts";
import type { Io } from "../../terminal/io.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { orphanAsData, orphanLookup } from "../shared/orphans.ts";
import { type OutputFlags, outputOption, printData } from "../views/print.ts";

const unverified =
  "This record is unverified: its address and IDs are its submitter's word. Check them before you send credentials.";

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
  const lookup = await orphanLookup(context);
  const orphan = await orphanedService(lookup.index, await lookup.require(name));
  if (await printData(context, flags, orphanAsData(orphan), [`orphan/${orphan.name}`])) return;
  const { objects, orphans } = orphan.others;
  const claims = [...objects, ...orphans.filter((other) => !isSameHolder(orphan, other))];
  const isShared = claims.length > 0;
  const sections: Section[] = [
    { fields: fieldsOf(orphan) },
    { title: "IDs", fields: Object.entries(orphan.record.ids) },
    ...(isShared ? [{ title: "The same service is held by", lines: claims.map(describeHolder) }] : []),
    { title: "Next steps", lines: await nextSteps(io, lookup.index, orphan, isShared) },
    ...(isShared ? [] : await deletionByHand(lookup.index, orphan)),
  ];
  io.printRendered(await renderDetails(sections, io.stdout));
  const doubt = describeUnchecked(orphan.others);
  if (doubt !== undefined) io.warn(doubt);
}

/** The bindings come first, as a broker may refuse to delete an instance that still has some. */
async function deletionByHand(index: HolderIndex, orphan: Orphan): Promise<Section[]> {
  const service = serviceOf(orphan);
  const bindings = (service ? await index.bindingsOf(service) : []).filter(isOrphan);
  return [...bindings, orphan].map(({ record, source }) => ({
    title: `To delete ${labelOfRecord(record)} by hand${record === orphan.record && bindings.length > 0 ? ", after its bindings" : ""}`,
    lines: [
      ...(record.unverified ? [unverified] : []),
      ...(source?.operator.cleanUp(record.object.kind, record) ?? [
        `This release does not know the operator "${record.operator}".`,
      ]),
    ],
  }));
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
    ["Not recorded", describeWithheld(record.manifest)],
    ["Last error", record.lastError && readableMessage(record.lastError, broker?.name)],
    ["Cluster", [cluster.context, cluster.server].filter(Boolean).join(" at ")],
    ["Record", record.unverified ? `${record.uid} (unverified)` : record.uid],
  ]);
}

async function nextSteps(
  io: Io,
  index: HolderIndex,
  orphan: OrphanedService,
  isShared: boolean,
): Promise<string[]> {
  const { record, source, others, presence } = orphan;
  const named = [orphan.name, ...inNamespace(record.object.namespace)];
  const isKeptElsewhere = others.orphans.some(
    ({ record: other }) => other.action === "retained" && !hasSameName(other.object, record.object),
  );
  const adoption =
    canBeAdopted(orphan) && others.objects.length === 0 && !isKeptElsewhere
      ? await adoptionArguments(index, orphan)
      : undefined;
  const canPurge =
    source?.kind.role === "instance" &&
    !isUnsupported(source.operator.adoption) &&
    !isUnsupported(source.operator.adoption.purge) &&
    presence === "gone" &&
    !isShared &&
    (others.unchecked.length === 0 || record.action !== "retained");
  const steps: [string, string[] | false | undefined][] = [
    ["To take it back:", adoption && ["adopt", ...adoption]],
    ["To have the broker delete it:", canPurge && ["purge", "orphan", ...named]],
    [
      isShared
        ? "To close this record, and leave the service to them:"
        : "To close the record once it is dealt with:",
      ["forget", "orphan", ...named],
    ],
  ];
  return steps.flatMap(([say, words]) => (words ? [say, `  ${io.formatCommand(svcat(...words))}`] : []));
}
