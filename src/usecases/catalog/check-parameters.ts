import { Failure } from "../../base/errors.ts";
import type { Reporter } from "../../base/reporter.ts";
import { excerpt, shortList } from "../../base/words.ts";
import { secretDefaults } from "../../catalog/default-secrets.ts";
import { type Edit, pendingPart, settingLabels } from "../../catalog/edits.ts";
import { type Catalog, isActive, keyOf, type PlanEntry, pathOf, titleOf } from "../../catalog/entries.ts";
import { mergeLayers } from "../../catalog/parameters/merge.ts";
import { validate } from "../../catalog/parameters/validate.ts";

const schemaFor = { provisionParameters: "create", bindParameters: "bind" } as const;
type ParameterSetting = keyof typeof schemaFor;

/** Refuses new default parameters that no plan under them would accept, and warns where only some would. */
export async function checkParameters(after: Catalog, edits: Edit[], reporter: Reporter): Promise<void> {
  const active = after.plans.filter(isActive);
  for (const { entry, settings } of edits) {
    for (const setting of ["provisionParameters", "bindParameters"] as const) {
      if (pendingPart(entry, settings)[setting] === undefined) continue;
      const plans = active.filter(
        (plan) => keyOf(entry.noun === "plan" ? plan : plan.class) === keyOf(entry),
      );
      const problems = await Promise.all(plans.map((plan) => problemsOf(plan, setting)));
      const subject = `the ${settingLabels[setting]} of ${titleOf(entry)}`;
      for (const path of secretDefaults(entry, setting, settings, plans)) {
        reporter.warn(
          `${subject} hold the secret ${excerpt(path.join("."))}, for anyone who may read the catalog to see`,
          [{ say: "Leave it out, and let each team give its own with --secret." }],
        );
      }
      if (plans.length > 0 && problems.every((lines) => lines.length > 0)) {
        throw new Failure(`${subject} do not fit the broker's schema`, {
          details: shortList(problems.flat()),
          advice: [{ say: "Correct them, or store them all the same with --validate=false." }],
        });
      }
      for (const line of problems.flat()) reporter.warn(`${subject} do not suit ${line}`);
    }
  }
}

/** What is missing is no problem: whoever provisions may supply it. */
async function problemsOf(plan: PlanEntry, setting: ParameterSetting): Promise<string[]> {
  const schema = plan.schemas[schemaFor[setting]];
  if (schema === undefined) return [];
  const layers = [plan.class, plan].map((entry) => ({
    from: entry.noun,
    values: entry.settings[setting] ?? {},
  }));
  const verdict = await validate(mergeLayers(layers).values, schema);
  return ("problems" in verdict ? verdict.problems : [])
    .filter(({ isMissing, path }) => !isMissing && path.length > 0)
    .map(({ path, says }) => `${pathOf(plan)}: ${path.join(".")} ${says}`);
}
