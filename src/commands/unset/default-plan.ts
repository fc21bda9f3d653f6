import { type Command, Option } from "commander";
import { svcat } from "../../base/advice.ts";
import { Failure, UsageError } from "../../base/errors.ts";
import { isDamaged } from "../../catalog/edits.ts";
import {
  argumentsOf,
  type Catalog,
  candidateLine,
  type PlanEntry,
  plansOf,
  scopeOf,
  titleOf,
} from "../../catalog/entries.ts";
import { lookUp } from "../../catalog/lookup.ts";
import { plansOfType, within } from "../../catalog/selection.ts";
import { declaredType } from "../../catalog/service-types.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { addNameFlags, type NameFlags, namedClass, namedPlan } from "../flags/catalog-names.ts";
import { dryRunOption, yesOption } from "../flags/common.ts";
import { withCatalog } from "../shared/catalog/access.ts";
import { commitEdits, type EditFlags, printUnmarked } from "../shared/catalog/editing.ts";
import { readWhole } from "../shared/catalog/reading.ts";

interface Flags extends NameFlags, EditFlags {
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
  await withCatalog(context, flags, async (access) => {
    const catalog = await readWhole(access, flags, { needs: "plans", brief: true });
    const plans =
      name === undefined
        ? plansDeclaring(context, within(catalog, flags), subject)
        : plansNamed(catalog, name, flags);
    const marked = plans.filter((plan) => plan.isDefault || isDamaged(plan, "default"));
    if (new Set(marked.map(scopeOf)).size > 1) {
      throw new Failure(`both the cluster and this namespace have a default for ${subject}`, {
        details: marked.map(candidateLine),
        advice: [{ say: "Say which one you mean with --scope cluster or --scope namespace." }],
      });
    }
    if (marked.length === 0) context.io.notice(`No default plan is set for ${subject}.`);
    const edits = marked.map((entry) => ({ entry, settings: {}, isDefault: false }));
    await commitEdits(context, access, catalog, edits, flags, ({ entry }) =>
      printUnmarked(context, entry, flags.dryRun),
    );
  });
}

function plansNamed(catalog: Catalog, name: string, flags: Flags): PlanEntry[] {
  const isPlan = name.includes("/") && lookUp(catalog.classes, name).length === 0;
  return isPlan
    ? [namedPlan(catalog, name, flags)]
    : plansOf(catalog.plans, namedClass(catalog, name, flags));
}

/** A plain tag such as "database" may span many classes, and is no reason to take their defaults away. */
function plansDeclaring({ io }: Context, { plans }: Catalog, type: string): PlanEntry[] {
  const answering = plansOfType(plans, type);
  for (const plan of answering.filter((each) => each.isDefault && declaredType(each) === undefined)) {
    io.warn(`${titleOf(plan)} stays the default of its class, which has ${type} only as a tag`, [
      { say: "To unmark it:", run: svcat("unset", "default-plan", ...argumentsOf(plan)) },
    ]);
  }
  return answering.filter((plan) => declaredType(plan) !== undefined);
}
