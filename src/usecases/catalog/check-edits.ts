import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import type { Reporter } from "../../base/reporter.ts";
import { obstacleOf } from "../../catalog/choice.ts";
import { conflictingDefaults, contestOf } from "../../catalog/conflicting-defaults.ts";
import { aliasClashes, summarizeTypes } from "../../catalog/conflicts.ts";
import { type Edit, project } from "../../catalog/edits.ts";
import { type Catalog, keyOf, type PlanEntry, pathOf, scopeOf, titleOf } from "../../catalog/entries.ts";
import { withdrawn } from "../../catalog/selection.ts";

/** The plans that the edits make defaults, as the edits leave them. */
export function claimsOf(after: Catalog, edits: Edit[]): PlanEntry[] {
  const keys = new Set(edits.filter((edit) => edit.isDefault).map((edit) => keyOf(edit.entry)));
  return after.plans.filter((plan) => keys.has(keyOf(plan)));
}

/** Throws if the edits, taken together, would leave the catalog contradicting itself. */
export function checkEdits(before: Catalog, edits: Edit[]): void {
  const after = project(before, edits);
  const claims = claimsOf(after, edits);
  for (const plan of claims) {
    if (plan.withdrawn) throw withdrawn(plan);
    if (before.gaps.some((gap) => gap.scope === scopeOf(plan))) {
      throw new Failure(`you may not list all that could compete with ${titleOf(plan)} as the default`, {
        advice: [{ say: "Ask for the right to list both classes and plans." }],
      });
    }
    const [rival] = conflictingDefaults(plan, claims);
    if (rival !== undefined) {
      throw new Failure(
        `${pathOf(plan)} and ${pathOf(rival)} cannot both be the default of ${contestOf(plan, rival)}`,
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

/** A new type or a copy can leave `provision --type` undecided where it worked, which is easy to miss. */
export function warnOfUndecidedTypes(before: Catalog, edits: Edit[], reporter: Reporter): void {
  const after = project(before, edits);
  const unseated = new Set(claimsOf(after, edits).flatMap((plan) => conflictingDefaults(plan, after.plans)));
  const plans = after.plans.map((plan) => (unseated.has(plan) ? { ...plan, isDefault: false } : plan));
  const earlier = new Map(summarizeTypes(before.plans).map(({ type, choice }) => [type, choice]));
  for (const { type, choice } of summarizeTypes(plans)) {
    if (choice.outcome === "chosen" || earlier.get(type)?.outcome !== "chosen") continue;
    reporter.warn(`this leaves type ${type} with ${obstacleOf(choice)}, so --type ${type} alone picks none`, [
      { say: "See its plans:", run: svcat("get", "plans", "--type", type) },
    ]);
  }
}
