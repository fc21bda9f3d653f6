import { svcat } from "../../../base/advice.ts";
import { type DryRun, dryRunSuffix } from "../../../base/dry-run.ts";
import { count } from "../../../base/words.ts";
import { choosePlan } from "../../../catalog/choice.ts";
import type { Edit } from "../../../catalog/edits.ts";
import {
  argumentsOf,
  type Catalog,
  type ClassEntry,
  type Entry,
  type PlanEntry,
  placeOf,
  scopeOf,
  titleOf,
} from "../../../catalog/entries.ts";
import { undecided } from "../../../catalog/selection.ts";
import { applyEdits, type EditOutcome } from "../../../usecases/catalog/apply-edits.ts";
import { checkParameters } from "../../../usecases/catalog/check-parameters.ts";
import type { Editor } from "../../../usecases/catalog/editor.ts";
import type { Context } from "../../cli/context.ts";
import { labelOfEntry } from "../../flags/catalog-names.ts";
import { confirmClusterWide, type ReachFlags } from "./cluster-wide.ts";

export interface EditFlags extends ReachFlags {
  validate?: boolean;
}

/** The plan that `--default` on a class stands for. `name` is that of its copy, when one is being made. */
export function chosenPlanOf(entry: ClassEntry, plans: PlanEntry[], name = entry.name): PlanEntry {
  const choice = choosePlan(plans);
  if (choice.outcome === "chosen") return choice.plan;
  if (choice.outcome === "none") throw undecided(titleOf(entry), choice, {});
  const advice = choice.plans.slice(0, 1).map((plan) => ({
    say: "Leave out --default, then name the plan, for example:",
    run: svcat("set", "default-plan", ...argumentsOf({ ...plan, class: { ...entry, name } })),
  }));
  throw undecided(titleOf(entry), choice, { advice });
}

function printOutcome({ io }: Context, { entry, result, changes }: EditOutcome, dryRun?: DryRun): void {
  const place = result === "unchanged" && scopeOf(entry) === "cluster" ? "" : ` ${placeOf(entry)}`;
  io.print(`${labelOfEntry(entry)} ${result}${place}${dryRunSuffix(dryRun)}`);
  for (const change of changes) io.print(`  ${change}`);
}

/** Checks the edits, makes them, and prints each with what it changed. */
export async function commitEdits(
  context: Context,
  editor: Editor,
  catalog: Catalog,
  edits: Edit[],
  flags: EditFlags,
  report = (outcome: EditOutcome): void => printOutcome(context, outcome, editor.dryRun),
): Promise<void> {
  if (flags.validate) await checkParameters(catalog, edits, context.io);
  const approve = async (entries: Entry[]): Promise<void> => {
    const [first, ...others] = new Set(entries.filter((entry) => scopeOf(entry) === "cluster").map(titleOf));
    if (first === undefined) return;
    const more = others.length > 0 ? ` and ${count(others.length, "other catalog entry")}` : "";
    await confirmClusterWide(context, first + more, flags);
  };
  await applyEdits(editor, catalog, edits, { approve, report });
}

export function printUnmarked({ io }: Context, plan: Entry, dryRun: DryRun | undefined): void {
  io.print(`${labelOfEntry(plan)} is no longer a default ${placeOf(plan)}${dryRunSuffix(dryRun)}`);
}
