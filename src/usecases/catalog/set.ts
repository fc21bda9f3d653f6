import { svcat } from "../../base/advice.ts";
import { choosePlan } from "../../catalog/choice.ts";
import type { Edit } from "../../catalog/edits.ts";
import {
  argumentsOf,
  type ClassEntry,
  type Entry,
  type PlanEntry,
  plansOf,
  type Settings,
  titleOf,
} from "../../catalog/entries.ts";
import { undecided } from "../../catalog/selection.ts";
import type { UseCaseContext } from "../context.ts";
import { applyEdits, type EditListener, type EditOptions } from "./apply-edits.ts";
import { type CatalogFilter, namedClass, namedPlan } from "./read.ts";
import { readEditable } from "./read-editable.ts";

export interface SetRequest extends CatalogFilter, EditOptions {
  name: string;
  change: Settings;
  /** New aliases replace those that the entry has, and do not join them. */
  replacesAliases: boolean;
  /** Undefined leaves the default mark as it is. */
  isDefault: boolean | undefined;
}

export async function setClass(
  context: UseCaseContext,
  request: SetRequest,
  report: EditListener,
): Promise<void> {
  const { isDefault } = request;
  const catalog = await readEditable(context, request, { needs: "classes" });
  const owner = namedClass(catalog, request.name, request);
  const plans = isDefault === undefined ? [] : plansOf(catalog.plans, owner);
  const affected = isDefault ? [chosenPlanOf(owner, plans)] : plans.filter((plan) => plan.isDefault);
  const marks = affected.map((entry) => ({ entry, settings: {}, isDefault }));
  await applyEdits(context, catalog, [editOf(owner, request), ...marks], request, report);
}

export async function setPlan(
  context: UseCaseContext,
  request: SetRequest,
  report: EditListener,
): Promise<void> {
  const catalog = await readEditable(context, request, { needs: "plans" });
  const edit = editOf(namedPlan(catalog, request.name, request), request);
  await applyEdits(context, catalog, [{ ...edit, isDefault: request.isDefault }], request, report);
}

function editOf(entry: Entry, { change, replacesAliases }: SetRequest): Edit {
  const kept = replacesAliases ? [] : (entry.settings.aliases ?? []);
  const aliases = change.aliases && { aliases: [...new Set([...kept, ...change.aliases])] };
  return { entry, settings: { ...change, ...aliases } };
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
