import { Option } from "commander";
import type { Entry } from "../catalog/entries.ts";
import { problemWithPlanName } from "../catalog/names.ts";
import { checkObjectName } from "../k8s/names.ts";
import { type CopyRequest, createCopy } from "../usecases/catalog/copies.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import type { Context } from "./cli/context.ts";
import { classOption, nameOptions } from "./flags/catalog-names.ts";
import {
  readSettings,
  requireValid,
  type SettingFlags,
  settingOptions,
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

export const createClassCommand: CommandSpec = {
  name: "class",
  summary: "Copy a class and its plans under a new name",
  description:
    "Copy a cluster broker's class with its active plans, so that the copy can have defaults of its own. It takes over the type and default parameters, but no alias or mark.",
  operands: ["<name>", "The name of the copy"],
  options: () => copyOptions("class"),
  examples: [
    [
      "Offer MySQL in one region",
      "create class mysql-west --from acme-mysql --scope cluster --provision-params 'location: westus'",
    ],
  ],
  run: (context, name: string, flags: CopyFlags) => run(context, "class", name, flags),
};

export const createPlanCommand: CommandSpec = {
  name: "plan",
  summary: "Copy a plan under a new name",
  description:
    "Copy a cluster broker's plan within its class, so that the copy can have defaults of its own. It takes over the type and default parameters, but no alias or mark.",
  operands: ["<name>", "The name of the copy"],
  options: () => [...copyOptions("plan"), classOption()],
  examples: [
    [
      "Offer a plan with backups, as the default",
      "create plan safe --from acme-mysql/basic --scope cluster --provision-params 'backup: true' --default",
    ],
  ],
  run: (context, name: string, flags: CopyFlags) => run(context, "plan", name, flags),
};

function copyOptions(noun: Entry["noun"]): Option[] {
  return [
    new Option(`-f, --from <${noun}>`, `The ${noun} to copy`).makeOptionMandatory(),
    ...settingOptions(noun),
    ...nameOptions("namespace"),
    outputOption,
  ];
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
  const copy = await createCopy(await context.useCase(), request, report);
  await printData(context, flags, copy.object, [labelOfEntry(copy)]);
}
