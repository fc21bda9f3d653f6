import type { Command } from "commander";
import { hasSettings, writeDefaults } from "../../catalog/defaults-file.ts";
import { titleOf } from "../../catalog/entries.ts";
import { requireBroker, within } from "../../catalog/selection.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { brokerOption } from "../flags/catalog-names.ts";
import { allNamespacesOption, choiceOption, scopeOption } from "../flags/common.ts";
import { withCatalog } from "../shared/catalog/access.ts";
import { type PlaceFlags, readWhole } from "../shared/catalog/reading.ts";
import { type OutputFlags, printData } from "../views/print.ts";

type Flags = PlaceFlags & OutputFlags;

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

function run(context: Context, flags: Flags): Promise<void> {
  return withCatalog(context, {}, async (access) => {
    // Not from the cache: this file will be applied.
    const catalog = await readWhole(access, flags, { needs: "classes", brief: true });
    requireBroker(catalog, flags);
    const part = within(catalog, flags);
    for (const entry of [...part.classes, ...part.plans]) {
      if (entry.withdrawn && hasSettings(entry)) {
        context.io.warn(`${titleOf(entry)} was withdrawn, so its settings are left out`);
      }
      for (const { problem } of entry.damage) {
        context.io.warn(`${titleOf(entry)}: ${problem}, so it is left out`);
      }
    }
    await printData(context, flags, writeDefaults(part, catalog.classes));
  });
}
