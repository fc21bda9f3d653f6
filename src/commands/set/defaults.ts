import { Option } from "commander";
import { mebibyte } from "../../base/text-file.ts";
import { readDefaults } from "../../catalog/defaults-file.ts";
import { parseDocument } from "../../catalog/documents.ts";
import { setDefaults } from "../../usecases/catalog/set-defaults.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { type EditFlags, toEditOptions } from "../flags/catalog-settings.ts";
import { booleanOption, dryRunOption, scopeOption, yesOption } from "../flags/common.ts";
import { readInput, validateOption } from "../flags/parameters.ts";
import { editPrinter } from "../views/catalog-edits.ts";

interface Flags extends EditFlags {
  filename: string;
  prune: boolean;
}

const fileLimit = 4 * mebibyte;

export const setDefaultsCommand: CommandSpec = {
  name: "defaults",
  summary: 'Apply a file written by "get defaults"',
  description:
    "Give each class and plan in the file exactly the settings that it has there. The whole file is checked before anything changes.",
  options: () => [
    new Option("-f, --filename <file>", "The file, or - for standard input").makeOptionMandatory(),
    booleanOption(
      "--prune",
      "Also clear the settings of what the file leaves out, in the scopes that it is about",
      false,
    ),
    scopeOption(),
    validateOption,
    dryRunOption(),
    yesOption,
  ],
  examples: [
    ["See what would change", "set defaults -f defaults.yaml --dry-run"],
    ["Make the file the whole truth", "set defaults -f defaults.yaml --prune"],
    [
      "Copy the settings to another cluster",
      "{svcat} get defaults | {svcat} set defaults -f - --context staging",
    ],
  ],
  async run(context, flags: Flags) {
    const { text, source } = await readInput(context, flags.filename, "defaults file", fileLimit);
    const file = readDefaults(await parseDocument(text, source), source);
    const request = { ...toEditOptions(context, flags), file, prune: flags.prune };
    await setDefaults(await context.useCase(flags), request, editPrinter(context, flags.dryRun));
  },
};
