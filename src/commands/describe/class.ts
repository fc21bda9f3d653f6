import { choosePlan, whyNoPlan } from "../../catalog/choice.ts";
import { type ClassEntry, type PlanEntry, priceOf } from "../../catalog/entries.ts";
import { reasonFor } from "../../catalog/selection.ts";
import { renderDetails, type Section } from "../../render/details.ts";
import { describeClass } from "../../usecases/catalog/describe.ts";
import type { CatalogFilter } from "../../usecases/catalog/read.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { nameOptions } from "../flags/catalog-names.ts";
import { allNamespacesOption } from "../flags/common.ts";
import { showSecretsOption } from "../flags/parameters.ts";
import { availabilityCell, labelOfEntry, markCell, originCell } from "../views/catalog-cells.ts";
import { defaultsSections, summarySection, yesOrNo } from "../views/catalog-sections.ts";
import { type OutputFlags, outputOption, printData } from "../views/print.ts";

type Flags = CatalogFilter & OutputFlags & { showSecrets: boolean };

export const describeClassCommand: CommandSpec = {
  name: "class",
  aliases: ["classes", "cl"],
  summary: "Show a class with its plans and defaults",
  description: "Show a class, its stored defaults, its plans, and which of them it gives when none is named.",
  operands: ["<name>", "The class, by its name or an alias"],
  options: () => [showSecretsOption, allNamespacesOption, outputOption, ...nameOptions()],
  examples: [["Show a class", "describe class acme-mysql"]],
  async run(context, name: string, flags: Flags) {
    const { entry, plans } = await describeClass(await context.useCase(), { ...flags, name });
    if (await printData(context, flags, entry.object, [labelOfEntry(entry)])) return;
    const sections = sectionsFor(entry, plans, flags.showSecrets);
    context.io.printRendered(await renderDetails(sections, context.io.stdout));
  },
};

function sectionsFor(entry: ClassEntry, plans: PlanEntry[] | undefined, showSecrets: boolean): Section[] {
  const summary = summarySection(entry, [
    ["Tags", entry.tags.join(", ")],
    ["Chosen plan", plans === undefined ? "" : choiceText(plans)],
    ["Plan can change", yesOrNo(entry.planUpdatable)],
  ]);
  const defaults = defaultsSections(entry, plans ?? [], showSecrets);
  if (plans === undefined) return [summary, ...defaults];
  const table = {
    headers: ["NAME", "DESCRIPTION", "COST", "DEFAULT", "ORIGIN", "STATUS"],
    rows: plans.map((plan) => [
      plan.name,
      plan.description,
      priceOf(plan),
      markCell(plan),
      originCell(plan),
      availabilityCell(plan),
    ]),
  };
  return [summary, ...defaults, { title: "Plans", table }];
}

function choiceText(plans: PlanEntry[]): string {
  const choice = choosePlan(plans);
  return choice.outcome === "chosen"
    ? `${choice.plan.name} (${reasonFor(choice.plan, choice.basis)})`
    : `none (${whyNoPlan(choice)})`;
}
