import { type Command, Option } from "commander";
import { UsageError } from "../../base/errors.ts";
import { unsetDefaultPlan } from "../../usecases/catalog/default-plan.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { useCaseContext } from "../cli/use-case-context.ts";
import { addNameFlags } from "../flags/catalog-names.ts";
import { type EditFlags, toEditOptions } from "../flags/catalog-settings.ts";
import { dryRunOption, yesOption } from "../flags/common.ts";
import { printUnmarked } from "../views/catalog-edits.ts";

interface Flags extends EditFlags {
  type?: string;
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
    .action((name: string | undefined, flags: Flags) => run(context, name, flags));
  withExamples(addNameFlags(command), [
    ["Make people name a plan of this class", "unset default-plan acme-mysql"],
    ["Go back to the cluster's default", "unset default-plan --type mysql --scope namespace"],
  ]);
}

async function run(context: Context, name: string | undefined, flags: Flags): Promise<void> {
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
