import type { Command } from "commander";
import { type Catalog, type ClassEntry, isActive, keyOf } from "../../catalog/entries.ts";
import { isListedUnder } from "../../catalog/service-types.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import {
  addNameFlags,
  labelOfEntry,
  type NameFlags,
  namedClass,
  showInactiveOption,
  typeFilterOption,
} from "../flags/catalog-names.ts";
import { allNamespacesOption, selectorOption } from "../flags/common.ts";
import { withCatalog } from "../shared/catalog/access.ts";
import { readPart } from "../shared/catalog/reading.ts";
import { identityColumns, statusColumn, traitColumns } from "../views/catalog-cells.ts";
import { addOutputFlags, needsObjects, type OutputFlags, printListing } from "../views/print.ts";

interface Flags extends NameFlags, OutputFlags {
  type?: string;
  selector?: string;
  showInactive: boolean;
}

export function addGetClasses(parent: Command, context: Context): void {
  const command = parent
    .command("classes")
    .aliases(["class", "cl"])
    .summary("List the classes of service that brokers offer")
    .description(
      "List classes. A TYPE in brackets is made of the plain tags of a class that declares no type.",
    )
    .argument("[name]", "One class, by its name or an alias")
    .addOption(typeFilterOption())
    .addOption(showInactiveOption())
    .addOption(selectorOption())
    .addOption(allNamespacesOption())
    .action((name: string | undefined, flags: Flags) => run(context, name, flags));
  withExamples(addOutputFlags(addNameFlags(command)), [
    ["List the classes", "get classes"],
    ["Find those that offer MySQL", "get classes --type mysql"],
    ["Print one as YAML", "get class acme-mysql -o yaml"],
  ]);
}

function run(context: Context, name: string | undefined, flags: Flags): Promise<void> {
  return withCatalog(context, {}, async (access) => {
    const catalog = await readPart(access, flags, {
      needs: "classes",
      isListing: name === undefined,
      // A plan may have a type that its class has not.
      plansOf: flags.type === undefined ? () => [] : undefined,
      selector: { classes: flags.selector },
      displayOnly: true,
      brief: !needsObjects(flags),
    });
    const classes = flags.type === undefined ? catalog.classes : classesOfType(catalog, flags.type);
    const rows =
      name === undefined
        ? classes.filter((entry) => flags.showInactive || isActive(entry))
        : [namedClass({ ...catalog, classes }, name, flags)];
    await printListing<ClassEntry>(context, flags, {
      columns: [
        { header: "NAME", cell: (entry) => entry.name },
        { header: "NAMESPACE", cell: (entry) => entry.namespace ?? "" },
        { header: "BROKER", cell: (entry) => entry.broker },
        { header: "DESCRIPTION", cell: (entry) => entry.description },
        ...traitColumns,
        statusColumn(flags.showInactive || !rows.every(isActive)),
        ...identityColumns(context.clock.now()),
      ],
      rows,
      objectOf: (entry) => entry.object,
      nameOf: labelOfEntry,
      shape: name === undefined ? "array" : "single",
      empty: "No classes found.",
    });
  });
}

function classesOfType({ classes, plans }: Catalog, type: string): ClassEntry[] {
  const owners = new Set(plans.filter((plan) => isListedUnder(plan, type)).map((plan) => keyOf(plan.class)));
  return classes.filter((entry) => isListedUnder(entry, type) || owners.has(keyOf(entry)));
}
