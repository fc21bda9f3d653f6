import type { Command } from "commander";
import { type ClassEntry, isActive } from "../../catalog/entries.ts";
import { type ListRequest, listClasses } from "../../usecases/catalog/list.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { useCaseContext } from "../cli/use-case-context.ts";
import { addNameFlags, showInactiveOption, typeFilterOption } from "../flags/catalog-names.ts";
import { allNamespacesOption, selectorOption } from "../flags/common.ts";
import { identityColumns, labelOfEntry, statusColumn, traitColumns } from "../views/catalog-cells.ts";
import { addOutputFlags, needsObjects, type OutputFlags, printListing } from "../views/print.ts";

type Flags = Omit<ListRequest, "name" | "brief"> & OutputFlags;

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

async function run(context: Context, name: string | undefined, flags: Flags): Promise<void> {
  const rows = await listClasses(await useCaseContext(context), {
    ...flags,
    name,
    brief: !needsObjects(flags),
  });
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
}
