import type { Command } from "commander";
import { type Catalog, isActive, type PlanEntry, plansOf } from "../../catalog/entries.ts";
import { classesNamedBy, findClasses } from "../../catalog/lookup.ts";
import { isListedUnder } from "../../catalog/service-types.ts";
import type { Session } from "../../engine/session.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import {
  addNameFlags,
  classOption,
  labelOfEntry,
  type NameFlags,
  namedPlan,
  planName,
  showInactiveOption,
  typeFilterOption,
} from "../flags/catalog-names.ts";
import { allNamespacesOption, booleanOption, selectorOption } from "../flags/common.ts";
import { withCatalog } from "../shared/catalog/access.ts";
import { readPart, warnIfUnknown } from "../shared/catalog/reading.ts";
import { identityColumns, offerColumns, statusColumn, traitColumns } from "../views/catalog-cells.ts";
import { addOutputFlags, needsObjects, type OutputFlags, printListing } from "../views/print.ts";

interface Flags extends NameFlags, OutputFlags {
  type?: string;
  default: boolean;
  selector?: string;
  showInactive: boolean;
}

export function addGetPlans(parent: Command, context: Context): void {
  const command = parent
    .command("plans")
    .aliases(["plan", "pl"])
    .summary("List the plans of every class, or of one")
    .description("List plans with their costs, and mark those that are defaults or suggested.")
    .argument("[name]", "One plan, as CLASS/PLAN or PLAN")
    .addOption(classOption("Only the plans of this class"))
    .addOption(typeFilterOption())
    .addOption(booleanOption("--default", "Only default plans", false))
    .addOption(showInactiveOption())
    .addOption(selectorOption())
    .addOption(allNamespacesOption())
    .action((name: string | undefined, flags: Flags) => run(context, name, flags));
  withExamples(addOutputFlags(addNameFlags(command)), [
    ["List the plans of one class", "get plans --class acme-mysql"],
    ["See every default", "get plans --default"],
    ["Print one as JSON", "get plan acme-mysql/basic -o json"],
  ]);
}

function run(context: Context, name: string | undefined, flags: Flags): Promise<void> {
  return withCatalog(context, {}, async (access) => {
    const isNarrow = name !== undefined || flags.class !== undefined;
    const catalog = await readPart(access, flags, {
      needs: "plans",
      isListing: name === undefined,
      plansOf: isNarrow ? (classes) => classesNamedBy(classes, planName(name ?? "", flags)) : undefined,
      selector: { plans: flags.selector },
      displayOnly: true,
      brief: !needsObjects(flags),
    });
    const rows = rowsFor(access.session, catalog, name, flags);
    await printListing<PlanEntry>(context, flags, {
      columns: [
        { header: "NAME", cell: (plan) => plan.name },
        { header: "NAMESPACE", cell: (plan) => plan.namespace ?? "", group: "detail" },
        { header: "CLASS", cell: (plan) => plan.class.name, group: "title" },
        { header: "DESCRIPTION", cell: (plan) => plan.description },
        ...traitColumns.map((column) => ({ ...column, group: "detail" as const })),
        ...offerColumns,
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
  });
}

function rowsFor(session: Session, catalog: Catalog, name: string | undefined, flags: Flags): PlanEntry[] {
  const plans = catalog.plans.filter(
    (plan) =>
      (flags.type === undefined || isListedUnder(plan, flags.type)) && (!flags.default || plan.isDefault),
  );
  if (name !== undefined) return [namedPlan({ ...catalog, plans }, name, flags)];
  const shown = plans.filter((plan) => flags.showInactive || isActive(plan));
  const { class: owner, kubeName: byKubeName } = flags;
  if (owner === undefined) return shown;
  return plansOf(
    shown,
    ...(warnIfUnknown(session, () => findClasses(catalog.classes, owner, { byKubeName })) ?? []),
  );
}
