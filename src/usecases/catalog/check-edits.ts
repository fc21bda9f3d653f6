import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import type { Reporter } from "../../base/reporter.ts";
import { whyNoPlan } from "../../catalog/choice.ts";
import { aliasClashes } from "../../catalog/conflicts.ts";
import { withEdits } from "../../catalog/editable.ts";
import { catalogAfter, type Edit } from "../../catalog/edits.ts";
import {
  type Catalog,
  keyOf,
  type PlanEntry,
  pathOf,
  scopeOf,
  statesPrice,
  titleOf,
} from "../../catalog/entries.ts";
import { conflictBetween, conflictingDefaults } from "../../catalog/marking-defaults.ts";
import { withdrawn } from "../../catalog/selection.ts";
import { withStoredDefaults } from "../../catalog/stored-defaults.ts";
import { summarizeTypes } from "../../catalog/type-summary.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { UseCaseContext } from "../context.ts";
import { operatorOf } from "./operator.ts";
import type { View } from "./read-editable.ts";

/** Throws if the edits, taken together, would leave the catalog contradicting itself. */
export function checkEdits(before: Catalog, after: Catalog, newDefaults: PlanEntry[]): void {
  for (const plan of newDefaults) {
    if (plan.withdrawn) throw withdrawn(plan);
    if (before.gaps.some((gap) => gap.scope === scopeOf(plan))) {
      throw new Failure(`you may not list all that could compete with ${titleOf(plan)} as the default`, {
        advice: [{ say: "Ask for the right to list both classes and plans." }],
      });
    }
    const [conflict] = conflictingDefaults(plan, newDefaults);
    if (conflict !== undefined) {
      throw new Failure(
        `${pathOf(plan)} and ${pathOf(conflict)} cannot both be the default of ${conflictBetween(plan, conflict)}`,
        { advice: [{ say: "Keep one of them." }] },
      );
    }
  }

  const known = new Set(aliasClashes(before).map(({ entry, alias }) => `${keyOf(entry)} ${alias}`));
  const clash = aliasClashes(after).find(({ entry, alias }) => !known.has(`${keyOf(entry)} ${alias}`));
  if (clash !== undefined) {
    const { alias, entry, other } = clash;
    throw new Failure(`${JSON.stringify(alias)} would name both ${titleOf(entry)} and ${titleOf(other)}`, {
      advice: [{ say: "Choose another name, or first clear the alias that is in the way." }],
    });
  }
}

export function checkTransforms(context: UseCaseContext, edits: Edit[]): void {
  for (const { entry, settings } of edits) {
    const { binding, title } = operatorOf(context, entry);
    if (settings.secretTransforms === undefined || (!isUnsupported(binding) && binding.transformsSecrets))
      continue;
    throw new Failure(`${titleOf(entry)} cannot have secret transforms: ${title} applies none`, {
      advice: [{ say: "Leave them out." }],
    });
  }
}

/** The catalog as its namespace sees it once the edits are made. */
function viewAfter({ operator, catalog, places }: View, edits: Edit[]): Catalog {
  const own = edits.filter(({ entry }) => entry.operator === operator);
  const stored = (catalog.stored ?? []).map((each) => ({
    ...each,
    classes: withEdits(
      each.classes,
      own.filter(({ entry }) => entry.stored && entry.namespace === each.namespace),
    ),
  }));
  const onObjects = own.filter(({ entry }) => !entry.stored && places.includes(entry.namespace));
  const namespace = stored.find((each) => each.namespace !== undefined)?.namespace;
  return withStoredDefaults(catalogAfter(catalog.bare ?? catalog, onObjects), stored, {
    namespace,
    hasEveryClass: false,
  });
}

/** A new type or a copy can leave `provision --type` undecided where it worked, which is easy to miss. */
export function warnOfUndecidedTypes(view: View, edits: Edit[], reporter: Reporter): void {
  const earlier = new Map(summarizeTypes(view.catalog.plans).map(({ type, choice }) => [type, choice]));
  for (const { type, choice } of summarizeTypes(viewAfter(view, edits).plans)) {
    if (choice.outcome === "chosen" || earlier.get(type)?.outcome !== "chosen") continue;
    reporter.warn(`this leaves type ${type} with ${whyNoPlan(choice)}, so --type ${type} alone picks none`, [
      { say: "See its plans:", run: svcat("get", "plans", "--type", type) },
    ]);
  }
}

/** A price that would be stored, and never count. */
export function checkCosts({ reporter }: UseCaseContext, edits: Edit[]): void {
  for (const { entry, settings } of edits) {
    if (entry.noun !== "plan" || settings.cost === undefined) continue;
    if (entry.stored?.isBorrowed && entry.namespace !== undefined) {
      throw new Failure(`a namespace cannot set the cost of ${titleOf(entry)}, which is the cluster's`, {
        advice: [{ say: "An admin can, with --scope cluster." }],
      });
    }
    if (statesPrice(entry)) reporter.warn(`${titleOf(entry)} states its own price, which counts instead`);
  }
}
