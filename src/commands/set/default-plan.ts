import { type Command, Option } from "commander";
import { dryRunSuffix } from "../../base/dry-run.ts";
import { placeOf, titleOf } from "../../catalog/entries.ts";
import { flawOfType } from "../../catalog/names.ts";
import { setDefaultPlan } from "../../usecases/catalog/default-plan.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { useCaseContext } from "../cli/use-case-context.ts";
import { addNameFlags, classOption } from "../flags/catalog-names.ts";
import { type EditFlags, requireValid, toEditOptions } from "../flags/catalog-settings.ts";
import { dryRunOption, yesOption } from "../flags/common.ts";
import { labelOfEntry } from "../views/catalog-cells.ts";
import { printUnmarked } from "../views/catalog-edits.ts";

interface Flags extends EditFlags {
  type?: string;
}

export function addSetDefaultPlan(parent: Command, context: Context): void {
  const command = parent
    .command("default-plan")
    .summary("Choose the plan that is used when none is named")
    .description(
      "Make a plan the default of its class and of its type, in place of any other in the same scope.",
    )
    .argument("<name>", "The plan, as CLASS/PLAN or PLAN")
    .addOption(new Option("--type <type>", "Also give the plan this type"))
    .addOption(classOption())
    .addOption(dryRunOption())
    .addOption(yesOption())
    .action((name: string, flags: Flags) => run(context, name, flags));
  withExamples(addNameFlags(command), [
    ["Choose a class's default plan", "set default-plan acme-mysql/basic"],
    ['Make it what "provision --type mysql" gives', "set default-plan acme-mysql/basic --type mysql"],
  ]);
}

async function run(context: Context, name: string, flags: Flags): Promise<void> {
  if (flags.type !== undefined) requireValid(flawOfType(flags.type), "Give a name such as mysql.");
  const request = { ...toEditOptions(context, flags), name, type: flags.type };
  await setDefaultPlan(await useCaseContext(context, flags), request, {
    onMarked(plan, type, wasAlready) {
      const of = `${titleOf(plan.class)}${type === undefined ? "" : ` and of type ${type}`}`;
      context.io.print(
        `${labelOfEntry(plan)} is ${wasAlready ? "already" : "now"} the default of ${of} ${placeOf(plan)}${dryRunSuffix(flags.dryRun)}`,
      );
    },
    onUnmarked: (plan) => printUnmarked(context, plan, flags.dryRun),
  });
}
