import { type Command, Option } from "commander";
import { dryRunSuffix } from "../../base/dry-run.ts";
import { conflictingDefaults } from "../../catalog/conflicting-defaults.ts";
import { keyOf, placeOf, titleOf } from "../../catalog/entries.ts";
import { flawOfType } from "../../catalog/names.ts";
import { declaredType, normalType } from "../../catalog/service-types.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import {
  addNameFlags,
  classOption,
  labelOfEntry,
  type NameFlags,
  namedPlan,
} from "../flags/catalog-names.ts";
import { requireValid } from "../flags/catalog-settings.ts";
import { dryRunOption, yesOption } from "../flags/common.ts";
import { withCatalog } from "../shared/catalog/access.ts";
import { commitEdits, type EditFlags, printUnmarked } from "../shared/catalog/editing.ts";
import { readWhole } from "../shared/catalog/reading.ts";

interface Flags extends NameFlags, EditFlags {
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
  await withCatalog(context, flags, async (access) => {
    const catalog = await readWhole(access, flags, { needs: "plans", brief: true });
    const plan = namedPlan(catalog, name, flags);
    const declared = declaredType(plan);
    const type = flags.type === undefined ? declared : normalType(flags.type);
    const edit = { entry: plan, settings: type === declared ? {} : { type }, isDefault: true };
    await commitEdits(context, access, catalog, [edit], flags, ({ entry, result }) => {
      if (keyOf(entry) !== keyOf(plan)) return printUnmarked(context, entry, flags.dryRun);
      const tense =
        result === "unchanged" && conflictingDefaults(plan, catalog.plans).length === 0 ? "already" : "now";
      const of = `${titleOf(plan.class)}${type === undefined ? "" : ` and of type ${type}`}`;
      context.io.print(
        `${labelOfEntry(plan)} is ${tense} the default of ${of} ${placeOf(plan)}${dryRunSuffix(flags.dryRun)}`,
      );
    });
    if (declared !== undefined && declared !== type) {
      context.io.warn(`${titleOf(plan)} had the type ${declared}, and a plan has only one`);
    }
  });
}
