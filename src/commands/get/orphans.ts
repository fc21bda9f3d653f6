import { svcat } from "../../base/advice.ts";
import { formatAge } from "../../base/duration.ts";
import { count } from "../../base/words.ts";
import { formatPrice, type Priced } from "../../catalog/costs.ts";
import { estimateMonthly, formatTotal } from "../../catalog/estimate.ts";
import { describeHolders, isHeld, warnOfUnchecked } from "../../engine/holders.ts";
import type { OrphanedService } from "../../engine/ledger/orphan-names.ts";
import { idsOf } from "../../engine/ledger/record.ts";
import { getClosedRecords, getOrphans } from "../../usecases/get/orphans.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { allNamespacesOption, booleanOption } from "../flags/common.ts";
import { refuseNameEverywhere } from "../flags/targets.ts";
import { orphanAsData } from "../views/orphan-data.ts";
import { type Column, isForPeople, listingOptions, type OutputFlags, printListing } from "../views/print.ts";
import { printTotal } from "../views/sections.ts";
import { closedRecordsView } from "./closed-orphans.ts";

interface Flags extends OutputFlags {
  allNamespaces: boolean;
  closed: boolean;
}

export const getOrphansCommand: CommandSpec = {
  name: "orphans",
  aliases: ["orphan"],
  summary: "List what was let go and may still cost money",
  description:
    "List the abandoned and retained services whose objects are gone, by the namespace that they were in, with monthly totals.",
  operands: "[name]",
  options: () => [
    allNamespacesOption,
    booleanOption(
      "--closed",
      "The closed records instead: who purged, adopted or forgot what, and when",
      false,
    ),
    ...listingOptions(),
  ],
  examples: [
    ["Everything in the ledger", "get orphans -A"],
    ["With the IDs that the broker knows them by", "get orphans -n shop -o wide"],
    ["Who purged, adopted or forgot what", "get orphans -A --closed"],
  ],
  async run(context, name: string | undefined, flags: Flags) {
    const { io } = context;
    refuseNameEverywhere(name === undefined ? [] : [name], flags);
    const namespace = flags.allNamespaces ? undefined : (await context.session()).cluster.namespace;
    const from = namespace === undefined ? "" : ` from namespace ${namespace}`;
    if (flags.closed) {
      const rows = await getClosedRecords(await context.useCase(), { name, namespace });
      const empty = `No closed records found${from}.`;
      return printListing(context, flags, { ...closedRecordsView, rows, shape: "items", empty });
    }
    const { rows, inOtherNamespaces, inOtherClusters } = await getOrphans(await context.useCase(), {
      name,
      namespace,
    });

    const services = servicesOf(rows);
    const { totals, ...leftOut } = estimateMonthly(services);
    await printListing(context, flags, {
      columns: columns(context.clock.now()),
      rows,
      objectOf: orphanAsData,
      nameOf: (row) => `orphan/${row.name}`,
      shape: name === undefined ? "items" : "single",
      extra: { monthlyTotals: totals, ...leftOut },
      empty: `No orphans found${from}.`,
    });
    const total = isForPeople(flags) && flags.headers !== false ? formatTotal(services) : "";
    if (total !== "") await printTotal(io, total);

    for (const { name, others } of rows.filter(({ others }) => isHeld(others))) {
      const note = others.objects.length > 0 ? " It is in use, so the total leaves it out." : "";
      io.notice(`orphan/${name} is the same service as ${describeHolders(others)}.${note}`);
    }
    warnOfUnchecked(io, {
      unchecked: [...new Set(rows.flatMap(({ others }) => others.unchecked))],
    });
    if (inOtherNamespaces > 0)
      io.notice(`Other namespaces left ${count(inOtherNamespaces, "orphan")}.`, [
        { say: "To see them all:", run: svcat("get", "orphans", "-A") },
      ]);
    if (inOtherClusters > 0)
      io.notice(
        `This machine also holds ${count(inOtherClusters, "record")} of other clusters; choose one with --context.`,
      );
  },
};

function columns(now: number): Column<OrphanedService>[] {
  return [
    { header: "NAME", cell: ({ name }) => name },
    { header: "NAMESPACE", cell: ({ record }) => record.object.namespace ?? "" },
    { header: "KIND", cell: ({ record }) => record.object.noun },
    { header: "CLASS", cell: ({ record }) => record.className ?? "" },
    { header: "PLAN", cell: ({ record }) => record.planName ?? "" },
    { header: "COST", cell: ({ record }) => formatPrice(record) },
    { header: "STATUS", cell: statusOf },
    { header: "AGE", cell: ({ record }) => formatAge(now - (Date.parse(record.at) || now)) },
    { header: "BY", cell: ({ record }) => record.by },
    { header: "REASON", cell: ({ record }) => record.reason ?? "" },
    { header: "RECORD", cell: ({ record }) => record.uid, wide: true },
    { header: "OPERATOR", cell: ({ record }) => record.operator, wide: true },
    { header: "BROKER", cell: ({ record }) => record.broker?.name ?? "", wide: true },
    { header: "IDS", cell: ({ record }) => idsOf(record), wide: true },
  ];
}

function statusOf({ record, presence, others }: OrphanedService): string {
  const notes = [
    ...(others.objects.length > 0 ? ["in use"] : []),
    ...(presence === "gone" ? [] : ["object unknown"]),
    ...(record.unverified ? ["unverified"] : []),
  ];
  return notes.length > 0 ? `${record.action} (${notes.join(", ")})` : record.action;
}

/** It is the instance that costs money, and one that an object holds again is no orphan's cost. */
function servicesOf(orphans: OrphanedService[]): Priced[] {
  return orphans
    .filter(({ source }) => source === undefined || source.kind.role === "instance")
    .filter(({ others }) => others.objects.length === 0)
    .map(({ record }) => record);
}
