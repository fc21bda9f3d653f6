import type { Command } from "commander";
import { getDefaults } from "../../usecases/catalog/defaults.ts";
import type { CatalogFilter } from "../../usecases/catalog/read.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { useCaseContext } from "../cli/use-case-context.ts";
import { brokerOption } from "../flags/catalog-names.ts";
import { allNamespacesOption, choiceOption, scopeOption } from "../flags/common.ts";
import { type OutputFlags, printData } from "../views/print.ts";

type Flags = CatalogFilter & OutputFlags;

export function addGetDefaults(parent: Command, context: Context): void {
  const command = parent
    .command("defaults")
    .summary("Print every setting of the catalog as one file")
    .description(
      'Print the types, aliases, default plans, default parameters and copies, keyed by external names, for "set defaults" to apply.',
    )
    .addOption(choiceOption("-o, --output <format>", "Print as", ["yaml", "json"]).default("yaml"))
    .addOption(brokerOption())
    .addOption(scopeOption("all"))
    .addOption(allNamespacesOption())
    .action((flags: Flags) => run(context, flags));
  withExamples(command, [["Keep the settings in version control", "get defaults -o yaml > defaults.yaml"]]);
}

async function run(context: Context, flags: Flags): Promise<void> {
  await printData(context, flags, await getDefaults(await useCaseContext(context), flags));
}
