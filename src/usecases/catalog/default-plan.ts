import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { isDamaged, unmarking } from "../../catalog/edits.ts";
import {
  argumentsOf,
  type Catalog,
  candidateLine,
  type Entry,
  keyOf,
  type PlanEntry,
  plansOf,
  scopeOf,
  titleOf,
} from "../../catalog/entries.ts";
import { lookUp } from "../../catalog/lookup.ts";
import { conflictingDefaults } from "../../catalog/marking-defaults.ts";
import { plansOfType, within } from "../../catalog/selection.ts";
import { declaredType, normalType } from "../../catalog/service-types.ts";
import type { Session } from "../../engine/session.ts";
import type { UseCaseContext } from "../context.ts";
import { applyEdits, type EditOptions } from "./apply-edits.ts";
import { type CatalogFilter, namedClass, namedPlan } from "./read.ts";
import { readEditable } from "./read-editable.ts";

export interface DefaultPlanListener {
  onMarked(plan: PlanEntry, type: string | undefined, wasAlready: boolean): void;
  onUnmarked(plan: Entry): void;
}

export async function setDefaultPlan(
  context: UseCaseContext,
  request: CatalogFilter & EditOptions & { name: string; type?: string },
  listener: DefaultPlanListener,
): Promise<void> {
  const catalog = await readEditable(context, request, { needs: "plans", brief: true });
  const plan = namedPlan(catalog, request.name, request);
  const declared = declaredType(plan);
  const type = request.type === undefined ? declared : normalType(request.type);
  const edit = { entry: plan, settings: type === declared ? {} : { type }, isDefault: true };
  const isAlone = conflictingDefaults(plan, catalog.plans).length === 0;
  await applyEdits(context, catalog, [edit], request, ({ entry, result }) => {
    if (keyOf(entry) === keyOf(plan)) listener.onMarked(plan, type, result === "unchanged" && isAlone);
    else listener.onUnmarked(entry);
  });
  if (declared !== undefined && declared !== type) {
    context.reporter.warn(`${titleOf(plan)} had the type ${declared}, and a plan has only one`);
  }
}

/** The name is that of a class or a plan, unless `isType`. */
export async function unsetDefaultPlan(
  context: UseCaseContext,
  request: CatalogFilter & EditOptions & { name: string; isType: boolean },
  onUnmarked: DefaultPlanListener["onUnmarked"],
): Promise<void> {
  const { name } = request;
  const catalog = await readEditable(context, request, { needs: "plans", brief: true });
  const plans = request.isType
    ? plansDeclaring(context, within(catalog, request), name)
    : plansNamed(catalog, name, request);
  const marked = plans.filter((plan) => plan.isDefault || isDamaged(plan, "default"));
  if (new Set(marked.map(scopeOf)).size > 1) {
    throw new Failure(`both the cluster and this namespace have a default for ${name}`, {
      details: marked.map(candidateLine),
      advice: [{ say: "Say which one you mean with --scope cluster or --scope namespace." }],
    });
  }
  if (marked.length === 0) context.reporter.notice(`No default plan is set for ${name}.`);
  await applyEdits(context, catalog, marked.map(unmarking), request, ({ entry }) => onUnmarked(entry));
}

function plansNamed(catalog: Catalog, name: string, filter: CatalogFilter): PlanEntry[] {
  const isPlan = name.includes("/") && lookUp(catalog.classes, name).length === 0;
  return isPlan
    ? [namedPlan(catalog, name, filter)]
    : plansOf(catalog.plans, namedClass(catalog, name, filter));
}

/** A plain tag such as "database" may span many classes, and is no reason to take their defaults away. */
function plansDeclaring({ reporter }: Session, { plans }: Catalog, type: string): PlanEntry[] {
  const answering = plansOfType(plans, type);
  for (const plan of answering.filter((each) => each.isDefault && declaredType(each) === undefined)) {
    reporter.warn(`${titleOf(plan)} stays the default of its class, which has ${type} only as a tag`, [
      { say: "To unmark it:", run: svcat("unset", "default-plan", ...argumentsOf(plan)) },
    ]);
  }
  return answering.filter((plan) => declaredType(plan) !== undefined);
}
