import { type Command, Option } from "commander";
import type { Entry } from "../catalog/entries.ts";
import { problemWithPlanName } from "../catalog/names.ts";
import { checkObjectName } from "../k8s/names.ts";
import { type CopyRequest, createCopy } from "../usecases/catalog/copies.ts";
import type { Context } from "./cli/context.ts";
import { withExamples } from "./cli/examples.ts";
import { useCaseContext } from "./cli/use-case-context.ts";
import { addNameFlags, classOption } from "./flags/catalog-names.ts";
import {
  addSettingFlags,
  readSettings,
  requireValid,
  type SettingFlags,
  toEditOptions,
} from "./flags/catalog-settings.ts";
import { isForPeople, type OutputFlags, outputOption } from "./flags/output.ts";
import { labelOfEntry } from "./views/catalog-cells.ts";
import { editPrinter } from "./views/catalog-edits.ts";
import { printData } from "./views/print.ts";

interface CopyFlags extends SettingFlags, OutputFlags {
  from: string;
  scope: "cluster" | "namespace";
}

export function addCreateClass(parent: Command, context: Context): void {
  const command = parent
    .command("class")
    .summary("Copy a class and its plans under a new name")
    .description(
      "Copy a cluster broker's class with its active plans, so that the copy can have defaults of its own. It takes over the type and default parameters, but no alias or mark.",
    )
    .argument("<name>", "The name of the copy");
  addCopyFlags(command, "class").action((name: string, flags: CopyFlags) =>
    run(context, "class", name, flags),
  );
  withExamples(command, [
    [
      "Offer MySQL in one region",
      "create class mysql-west --from acme-mysql --scope cluster --provision-params 'location: westus'",
    ],
  ]);
}

export function addCreatePlan(parent: Command, context: Context): void {
  const command = parent
    .command("plan")
    .summary("Copy a plan under a new name")
    .description(
      "Copy a cluster broker's plan within its class, so that the copy can have defaults of its own. It takes over the type and default parameters, but no alias or mark.",
    )
    .argument("<name>", "The name of the copy");
  addCopyFlags(command, "plan")
    .addOption(classOption())
    .action((name: string, flags: CopyFlags) => run(context, "plan", name, flags));
  withExamples(command, [
    [
      "Offer a plan with backups, as the default",
      "create plan safe --from acme-mysql/basic --scope cluster --provision-params 'backup: true' --default",
    ],
  ]);
}

function addCopyFlags(command: Command, noun: Entry["noun"]): Command {
  command.addOption(new Option(`-f, --from <${noun}>`, `The ${noun} to copy`).makeOptionMandatory());
  return addNameFlags(addSettingFlags(command, noun), "namespace").addOption(outputOption());
}

async function run(context: Context, noun: Entry["noun"], name: string, flags: CopyFlags): Promise<void> {
  if (noun === "class") checkObjectName(name, "class");
  else
    requireValid(
      problemWithPlanName(name),
      "Give the new name alone; the copy goes into the class of --from.",
    );
  const request: CopyRequest = {
    ...toEditOptions(context, flags),
    noun,
    name,
    from: flags.from,
    change: await readSettings(context, flags),
    isDefault: flags.default,
    readBack: !isForPeople(flags),
  };
  const report = isForPeople(flags) ? editPrinter(context, flags.dryRun) : () => {};
  const copy = await createCopy(await useCaseContext(context), request, report);
  await printData(context, flags, copy.object, [labelOfEntry(copy)]);
}
