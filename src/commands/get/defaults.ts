import { getDefaults } from "../../usecases/catalog/get-defaults.ts";
import type { CatalogFilter } from "../../usecases/catalog/read.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { brokerOption } from "../flags/catalog-names.ts";
import { allNamespacesOption, choiceOption, scopeOption } from "../flags/common.ts";
import { type OutputFlags, printData } from "../views/print.ts";

type Flags = CatalogFilter & OutputFlags;

export const getDefaultsCommand: CommandSpec = {
  name: "defaults",
  summary: "Print every setting of the catalog as one file",
  description:
    'Print the types, aliases, default plans, default parameters and copies, keyed by external names, for "set defaults" to apply.',
  options: () => [
    choiceOption("-o, --output <format>", "Print as", ["yaml", "json"]).default("yaml"),
    brokerOption,
    scopeOption("all"),
    allNamespacesOption,
  ],
  examples: [["Keep the settings in version control", "get defaults -o yaml > defaults.yaml"]],
  async run(context, flags: Flags) {
    await printData(context, flags, await getDefaults(await context.useCase(), flags));
  },
};
