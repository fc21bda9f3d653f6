import { type ClassEntry, isActive } from "../../catalog/entries.ts";
import { type ListRequest, listClasses } from "../../usecases/catalog/list.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { nameOptions, showInactiveOption, typeFilterOption } from "../flags/catalog-names.ts";
import { allNamespacesOption, selectorOption } from "../flags/common.ts";
import {
  identityColumns,
  labelOfEntry,
  operatorColumns,
  statusColumn,
  traitColumns,
} from "../views/catalog-cells.ts";
import { listingOptions, needsObjects, type OutputFlags, printListing } from "../views/print.ts";

type Flags = Omit<ListRequest, "name" | "brief"> & OutputFlags;

export const getClassesCommand: CommandSpec = {
  name: "classes",
  aliases: ["class", "cl"],
  summary: "List the classes of service that brokers offer",
  description: "List classes. A TYPE in brackets is made of the plain tags of a class that declares no type.",
  operands: ["[name]", "One class, by its name or an alias"],
  options: () => [
    typeFilterOption,
    showInactiveOption,
    selectorOption,
    allNamespacesOption,
    ...nameOptions(),
    ...listingOptions(),
  ],
  examples: [
    ["List the classes", "get classes"],
    ["Find those that offer MySQL", "get classes --type mysql"],
    ["Print one as YAML", "get class acme-mysql -o yaml"],
  ],
  async run(context, name: string | undefined, flags: Flags) {
    const rows = await listClasses(await context.useCase(), {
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
        ...operatorColumns(rows, (entry) => entry).map((column) => ({ ...column, group: undefined })),
        statusColumn(flags.showInactive || !rows.every(isActive)),
        ...identityColumns(context.clock.now()),
      ],
      rows,
      objectOf: (entry) => entry.object,
      nameOf: labelOfEntry,
      shape: name === undefined ? "array" : "single",
      empty: "No classes found.",
    });
  },
};
