import { isActive, type PlanEntry } from "../../catalog/entries.ts";
import { type ListRequest, listPlans } from "../../usecases/catalog/list.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { classOption, nameOptions, showInactiveOption, typeFilterOption } from "../flags/catalog-names.ts";
import { allNamespacesOption, booleanOption, selectorOption } from "../flags/common.ts";
import {
  identityColumns,
  labelOfEntry,
  offerColumns,
  operatorColumns,
  statusColumn,
  traitColumns,
} from "../views/catalog-cells.ts";
import { listingOptions, needsObjects, type OutputFlags, printListing } from "../views/print.ts";

type Flags = Omit<ListRequest, "name" | "brief"> & OutputFlags;

export const getPlansCommand: CommandSpec = {
  name: "plans",
  aliases: ["plan", "pl"],
  summary: "List the plans of every class, or of one",
  description: "List plans with their costs, and mark those that are defaults or suggested.",
  operands: ["[name]", "One plan, as CLASS/PLAN or PLAN"],
  options: () => [
    classOption("Only the plans of this class"),
    typeFilterOption,
    booleanOption("--default", "Only default plans", false),
    showInactiveOption,
    selectorOption,
    allNamespacesOption,
    ...nameOptions(),
    ...listingOptions(),
  ],
  examples: [
    ["List the plans of one class", "get plans --class acme-mysql"],
    ["See every default", "get plans --default"],
    ["Print one as JSON", "get plan acme-mysql/basic -o json"],
  ],
  async run(context, name: string | undefined, flags: Flags) {
    const rows = await listPlans(await context.useCase(), {
      ...flags,
      name,
      brief: !needsObjects(flags),
    });
    await printListing<PlanEntry>(context, flags, {
      columns: [
        { header: "NAME", cell: (plan) => plan.name },
        { header: "NAMESPACE", cell: (plan) => plan.namespace ?? "", group: "detail" },
        { header: "CLASS", cell: (plan) => plan.class.name, group: "title" },
        { header: "DESCRIPTION", cell: (plan) => plan.description },
        ...traitColumns.map((column) => ({ ...column, group: "detail" as const })),
        ...offerColumns,
        ...operatorColumns(rows, (plan) => plan),
        statusColumn(flags.showInactive || !rows.every(isActive)),
        { header: "BROKER", cell: (plan) => plan.broker, wide: true, group: "detail" },
        ...identityColumns(context.clock.now()),
      ],
      rows,
      objectOf: (plan) => plan.object,
      nameOf: labelOfEntry,
      shape: name === undefined ? "array" : "single",
      empty: flags.default ? "No default plans found." : "No plans found.",
    });
  },
};
