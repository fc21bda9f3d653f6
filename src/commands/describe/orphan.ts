import { Option } from "commander";
import { formatPrice } from "../../catalog/costs.ts";
import { describeHolder, warnOfUnchecked } from "../../engine/holders.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { labelOfRecord } from "../../engine/ledger/record.ts";
import type { Existence } from "../../operators/interface/ledger.ts";
import { readableMessage } from "../../operators/shared/messages.ts";
import { describeWithheld } from "../../operators/shared/parameters/inline-secrets.ts";
import { filled, renderDetails, type Section } from "../../render/details.ts";
import type { Cell } from "../../render/surface.ts";
import { describeOrphan } from "../../usecases/describe/orphan.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { adviceLines } from "../views/advice.ts";
import { orphanAsData } from "../views/orphan-data.ts";
import { type OutputFlags, outputOption, printData } from "../views/print.ts";

const unverified =
  "This record is unverified: its address and IDs are its submitter's word. Check them before you send credentials.";

export const describeOrphanCommand: CommandSpec = {
  name: "orphan",
  aliases: ["orphans"],
  summary: "Show an orphan's record, and how to clean it up",
  description:
    "Show an orphan's record, whether its service still exists where the platform can be asked, and the requests that delete it by hand. " +
    "NAME may also be KIND/NAME, or the record's ID.",
  operands: "<name>",
  options: () => [
    new Option("--probe", "Where the platform cannot be asked directly, ask through a short-lived object"),
    outputOption,
  ],
  examples: [["An instance that was in the namespace shop", "describe orphan db -n shop"]],
  async run(context, name: string, flags: OutputFlags & { probe?: boolean }) {
    const { io } = context;
    const { orphan, existence, claims, nextSteps, toDeleteByHand } = await describeOrphan(
      await context.useCase(),
      name,
      { probe: flags.probe ?? false },
    );
    const service = existence && { ...existence, probe: undefined };
    if (
      await printData(context, flags, { ...orphanAsData(orphan), ...(service && { service }) }, [
        `orphan/${orphan.name}`,
      ])
    )
      return;
    const sections: Section[] = [
      { fields: fieldsOf(orphan, existence) },
      { title: "IDs", fields: Object.entries(orphan.record.ids) },
      ...(claims.length > 0
        ? [{ title: "The same service is held by", lines: claims.map(describeHolder) }]
        : []),
      { title: "Next steps", lines: nextSteps.flatMap((step) => adviceLines(io, step)) },
      ...deletionSections(toDeleteByHand),
    ];
    io.printRendered(await renderDetails(sections, io.stdout));
    warnOfUnchecked(io, orphan.others);
  },
};

function deletionSections(orphans: Orphan[]): Section[] {
  return orphans.map(({ record, source }, index) => ({
    title: `To delete ${labelOfRecord(record)} by hand${index > 0 && index === orphans.length - 1 ? ", after its bindings" : ""}`,
    lines: [
      ...(record.unverified ? [unverified] : []),
      ...(source?.operator.cleanUp(record.object.kind, record) ?? [
        `This release does not know the operator "${record.operator}".`,
      ]),
    ],
  }));
}

function formatExistence(existence: Existence): string {
  if (existence.state === "gone") return "no longer exists";
  if (existence.state === "unknown") return `may or may not exist: ${existence.why}`;
  return existence.detail ? `still exists; ${existence.detail}` : "still exists";
}

function fieldsOf({ record, presence }: Orphan, existence: Existence | undefined): [string, Cell][] {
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
    ["Service", existence && formatExistence(existence)],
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
