import { Option } from "commander";
import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import { UsageError } from "../../base/errors.ts";
import { type Entry, placeOf, titleOf } from "../../catalog/entries.ts";
import { problemWithType } from "../../catalog/names.ts";
import { setDefaultPlan, unsetDefaultPlan } from "../../usecases/catalog/default-plan.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import type { Context } from "../cli/context.ts";
import { classOption, nameOptions } from "../flags/catalog-names.ts";
import { type EditFlags, requireValid, toEditOptions } from "../flags/catalog-settings.ts";
import { dryRunOption, yesOption } from "../flags/common.ts";
import { labelOfEntry } from "../views/catalog-cells.ts";
import { entryResult } from "../views/catalog-edits.ts";

interface Flags extends EditFlags {
  type?: string;
}

export const setDefaultPlanCommand: CommandSpec = {
  name: "default-plan",
  summary: "Choose the plan that is used when none is named",
  description:
    "Make a plan the default of its class and of its type, in place of any other in the same scope.",
  operands: ["<name>", "The plan, as CLASS/PLAN or PLAN"],
  options: () => [
    new Option("--type <type>", "Also give the plan this type"),
    classOption(),
    dryRunOption(),
    yesOption,
    ...nameOptions(),
  ],
  examples: [
    ["Choose a class's default plan", "set default-plan acme-mysql/basic"],
    ['Make it what "provision --type mysql" gives', "set default-plan acme-mysql/basic --type mysql"],
    ["Choose for one team", "set default-plan acme-mysql/premium --scope namespace -n shop"],
  ],
  async run(context, name: string, flags: Flags) {
    if (flags.type !== undefined) requireValid(problemWithType(flags.type), "Give a name such as mysql.");
    const request = { ...toEditOptions(context, flags), name, type: flags.type };
    await setDefaultPlan(await context.useCase(flags), request, {
      onMarked(plan, type, wasAlready) {
        context.onResult?.(entryResult(plan, wasAlready ? "unchanged" : "marked"));
        const of = `${titleOf(plan.class)}${type === undefined ? "" : ` and of type ${type}`}`;
        context.io.print(
          `${labelOfEntry(plan)} is ${wasAlready ? "already" : "now"} the default of ${of} ${placeOf(plan)}${dryRunSuffix(flags.dryRun)}`,
        );
      },
      onUnmarked: (plan) => printUnmarked(context, plan, flags.dryRun),
    });
  },
};

export const unsetDefaultPlanCommand: CommandSpec = {
  name: "default-plan",
  summary: "Leave a class or a type without a default plan",
  description: "Unmark the default plan of a class or of a declared type. Suggestions are left alone.",
  operands: ["[class]", "The class, or one plan as CLASS/PLAN"],
  options: () => [
    new Option("--type <type>", "The type, in place of a class"),
    dryRunOption(),
    yesOption,
    ...nameOptions(),
  ],
  examples: [
    ["Make people name a plan of this class", "unset default-plan acme-mysql"],
    ["Go back to the cluster's default", "unset default-plan --type mysql --scope namespace"],
  ],
  async run(context, name: string | undefined, flags: Flags) {
    const { type } = flags;
    const subject = name ?? type;
    if (subject === undefined || (name !== undefined && type !== undefined)) {
      throw new UsageError("give either a class or --type");
    }
    const request = { ...toEditOptions(context, flags), name: subject, isType: name === undefined };
    await unsetDefaultPlan(await context.useCase(flags), request, (plan) =>
      printUnmarked(context, plan, flags.dryRun),
    );
  },
};

function printUnmarked({ io, onResult }: Context, plan: Entry, dryRun: DryRun | undefined): void {
  onResult?.(entryResult(plan, "unmarked"));
  io.print(`${labelOfEntry(plan)} is no longer a default ${placeOf(plan)}${dryRunSuffix(dryRun)}`);
}
