import { Option } from "commander";
import { listOf } from "../../base/words.ts";
import { formatEstimate, sumEstimates } from "../../catalog/estimate.ts";
import { isLabelKey } from "../../k8s/labels.ts";
import { renderCsv } from "../../render/csv.ts";
import { currenciesOf, type Grouping, groupingFields, groupUsage } from "../../usecases/usage/groups.ts";
import { usage } from "../../usecases/usage/usage.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { allNamespacesOption, booleanOption, invalidValue } from "../flags/common.ts";
import { isForPeople, listingOptions, type OutputFlags, printListing, sortedRows } from "../views/print.ts";
import { printTotal } from "../views/sections.ts";
import { groupView, type ReportView, serviceView } from "./views.ts";

interface Flags extends OutputFlags {
  allNamespaces: boolean;
  by?: Grouping;
  unused: boolean;
}

export const usageCommand: CommandSpec = {
  name: "usage",
  summary: "Show what services cost, and who uses them",
  description:
    "List each service, live or orphaned, with its monthly cost and the workloads that use it. " +
    "Costs are estimates at list prices, with a total for each currency.",
  options: () => [
    allNamespacesOption,
    groupingOption(),
    booleanOption("--unused", "Only the services whose Secrets no workload uses", false),
    ...listingOptions(["csv"]),
  ],
  examples: [
    ["What each namespace spends", "usage -A --by namespace"],
    ["What each team spends, for a spreadsheet", "usage -A --by label:team -o csv"],
    ["What costs money, and is not used", "usage -A --unused"],
  ],
  async run(context, flags: Flags) {
    const { io } = context;
    const connected = await context.useCase();
    const namespace = flags.allNamespaces ? undefined : connected.cluster.namespace;
    const services = await usage(connected, { namespace, unused: flags.unused });
    const estimate = sumEstimates(services.map((service) => service.estimate));
    const { totals, ...leftOut } = estimate;
    const currencies = currenciesOf([{ estimate }]);

    const print = async <Row>(rows: Row[], view: ReportView<Row>): Promise<void> => {
      if (flags.output === "csv") {
        const cells = sortedRows(rows, flags, view).map(view.csvOf);
        return io.printRendered(renderCsv(flags.headers === false ? cells : [view.csvHeaders, ...cells]));
      }
      await printListing(context, flags, {
        ...view,
        rows,
        shape: "items",
        extra: { monthlyTotals: totals, ...leftOut },
        empty: `No ${flags.unused ? "unused " : ""}services found${namespace ? ` in namespace ${namespace}` : ""}.`,
      });
    };
    if (flags.by === undefined) await print(services, serviceView(currencies, context.clock.now()));
    else {
      const groups = groupUsage(services, flags.by);
      await print(groups, groupView(flags.by, groups, currencies, io.stdout));
    }

    if (services.length === 0 || !isForPeople(flags) || flags.headers === false) return;
    await printTotal(io, formatEstimate(estimate, "service") || "nothing; every plan is free");
  },
};

function groupingOption(): Option {
  const expected = listOf([...groupingFields, "label:KEY"], "or");
  const option = new Option("--by <grouping>", `Total by ${expected}`);
  return option.argParser((text): Grouping => {
    const label = text.replace(/^label:/, "");
    if (label !== text && isLabelKey(label)) return { label };
    const field = groupingFields.find((known) => known === text);
    if (field === undefined) throw invalidValue(option, text, expected);
    return field;
  });
}
