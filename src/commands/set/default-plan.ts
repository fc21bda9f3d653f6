import { type Command, Option } from "commander";
import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import { UsageError } from "../../base/errors.ts";
import { type Entry, placeOf, titleOf } from "../../catalog/entries.ts";
import { problemWithType } from "../../catalog/names.ts";
import { setDefaultPlan, unsetDefaultPlan } from "../../usecases/catalog/default-plan.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { useCaseContext } from "../cli/use-case-context.ts";
import { addNameFlags, classOption } from "../flags/catalog-names.ts";
import { type EditFlags, requireValid, toEditOptions } from "../flags/catalog-settings.ts";
import { dryRunOption, yesOption } from "../flags/common.ts";
import { labelOfEntry } from "../views/catalog-cells.ts";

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
    .action((name: string, flags: Flags) => runSet(context, name, flags));
  withExamples(addNameFlags(command), [
    ["Choose a class's default plan", "set default-plan acme-mysql/basic"],
    ['Make it what "provision --type mysql" gives', "set default-plan acme-mysql/basic --type mysql"],
  ]);
}

async function runSet(context: Context, name: string, flags: Flags): Promise<void> {
  if (flags.type !== undefined) requireValid(problemWithType(flags.type), "Give a name such as mysql.");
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

export function addUnsetDefaultPlan(parent: Command, context: Context): void {
  const command = parent
    .command("default-plan")
    .summary("Leave a class or a type without a default plan")
    .description("Unmark the default plan of a class or of a declared type. Suggestions are left alone.")
    .argument("[class]", "The class, or one plan as CLASS/PLAN")
    .addOption(new Option("--type <type>", "The type, in place of a class"))
    .addOption(dryRunOption())
    .addOption(yesOption())
    .action((name: string | undefined, flags: Flags) => runUnset(context, name, flags));
  withExamples(addNameFlags(command), [
    ["Make people name a plan of this class", "unset default-plan acme-mysql"],
    ["Go back to the cluster's default", "unset default-plan --type mysql --scope namespace"],
  ]);
}

async function runUnset(context: Context, name: string | undefined, flags: Flags): Promise<void> {
  const { type } = flags;
  const subject = name ?? type;
  if (subject === undefined || (name !== undefined && type !== undefined)) {
    throw new UsageError("give either a class or --type");
  }
  const request = { ...toEditOptions(context, flags), name: subject, isType: name === undefined };
  await unsetDefaultPlan(await useCaseContext(context, flags), request, (plan) =>
    printUnmarked(context, plan, flags.dryRun),
  );
}

function printUnmarked({ io }: Context, plan: Entry, dryRun: DryRun | undefined): void {
  io.print(`${labelOfEntry(plan)} is no longer a default ${placeOf(plan)}${dryRunSuffix(dryRun)}`);
}
