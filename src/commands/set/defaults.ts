import { type Command, Option } from "commander";
import { mebibyte } from "../../base/text-file.ts";
import { readDefaults } from "../../catalog/defaults-file.ts";
import { parseDocument } from "../../catalog/documents.ts";
import { setDefaults } from "../../usecases/catalog/defaults.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { useCaseContext } from "../cli/use-case-context.ts";
import { type EditFlags, toEditOptions } from "../flags/catalog-settings.ts";
import { dryRunOption, yesOption } from "../flags/common.ts";
import { readInput, validateOption } from "../flags/parameters.ts";
import { editPrinter } from "../views/catalog-edits.ts";

interface Flags extends EditFlags {
  filename: string;
}

const fileLimit = 4 * mebibyte;

export function addSetDefaults(parent: Command, context: Context): void {
  const command = parent
    .command("defaults")
    .summary('Apply a file written by "get defaults"')
    .description(
      "Give each class and plan in the file exactly the settings that it has there. The whole file is checked before anything changes.",
    )
    .addOption(new Option("-f, --filename <file>", "The file, or - for standard input").makeOptionMandatory())
    .addOption(validateOption())
    .addOption(dryRunOption())
    .addOption(yesOption())
    .action((flags: Flags) => run(context, flags));
  withExamples(command, [
    ["See what would change", "set defaults -f defaults.yaml --dry-run"],
    [
      "Copy the settings to another cluster",
      "{svcat} get defaults | {svcat} set defaults -f - --context staging",
    ],
  ]);
}

async function run(context: Context, flags: Flags): Promise<void> {
  const { text, source } = await readInput(context, flags.filename, "defaults file", fileLimit);
  const file = readDefaults(await parseDocument(text, source), source);
  const request = { ...toEditOptions(context, flags), file };
  await setDefaults(await useCaseContext(context, flags), request, editPrinter(context, flags.dryRun));
}
