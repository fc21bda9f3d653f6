import type { JsonObject } from "../../base/values.ts";
import { whyNoPlan } from "../../catalog/choice.ts";
import { type PlanEntry, pathOf, priceOf } from "../../catalog/entries.ts";
import { reasonFor } from "../../catalog/selection.ts";
import { declaredType } from "../../catalog/service-types.ts";
import type { TypeSummary } from "../../catalog/type-summary.ts";
import type { Cell } from "../../render/surface.ts";
import { listTypes } from "../../usecases/catalog/list.ts";
import type { CatalogFilter } from "../../usecases/catalog/read.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { brokerOption } from "../flags/catalog-names.ts";
import { scopeOption } from "../flags/common.ts";
import { listingOptions, type OutputFlags, printListing } from "../views/print.ts";

type Flags = CatalogFilter & OutputFlags;

export const getTypesCommand: CommandSpec = {
  name: "types",
  aliases: ["type"],
  summary: "List the types of service, and the plan that each one gives",
  description: 'Show what "provision --type" would choose in this namespace, or why it would choose nothing.',
  operands: ["[name]", "One type"],
  options: () => [brokerOption, scopeOption("all"), ...listingOptions()],
  examples: [
    ["List the types", "get types"],
    ["See what mysql means in one namespace", "get type mysql -n shop"],
  ],
  async run(context, name: string | undefined, flags: Flags) {
    const rows = await listTypes(await context.useCase(), { ...flags, name, brief: true });
    await printListing<TypeSummary>(context, flags, {
      columns: [
        { header: "TYPE", cell: ({ type }) => type },
        { header: "BROKERS", cell: (summary) => brokersOf(summary).join(",") },
        { header: "PLAN", cell: (summary) => aboutChosen(summary, pathOf) },
        { header: "COST", cell: (summary) => aboutChosen(summary, priceOf) },
        { header: "REASON", cell: reasonCell },
        { header: "CLASSES", cell: (summary) => classesOf(summary).join(","), wide: true },
        { header: "FROM", cell: (summary) => (isDeclared(summary) ? "declared" : "tag"), wide: true },
      ],
      rows,
      objectOf,
      nameOf: ({ type }) => `type/${type}`,
      shape: name === undefined ? "array" : "single",
      empty: "No types found: no class has a type or a tag.",
    });
  },
};

function brokersOf({ plans }: TypeSummary): string[] {
  return [...new Set(plans.map((plan) => plan.broker))].sort();
}

function classesOf({ plans }: TypeSummary): string[] {
  return [...new Set(plans.map((plan) => plan.class.name))];
}

function isDeclared({ plans }: TypeSummary): boolean {
  return plans.some((plan) => declaredType(plan) !== undefined);
}

function aboutChosen({ choice }: TypeSummary, show: (plan: PlanEntry) => string): string {
  return choice.outcome === "chosen" ? show(choice.plan) : "";
}

function reasonOf({ choice }: TypeSummary): string {
  return choice.outcome === "chosen" ? reasonFor(choice.plan, choice.basis) : whyNoPlan(choice);
}

function reasonCell(summary: TypeSummary): Cell {
  return { text: reasonOf(summary), tone: summary.choice.outcome === "chosen" ? undefined : "pending" };
}

function objectOf(summary: TypeSummary): JsonObject {
  const { type, choice } = summary;
  const plan = choice.outcome === "chosen" ? choice.plan : undefined;
  return {
    type,
    declared: isDeclared(summary),
    brokers: brokersOf(summary),
    classes: classesOf(summary),
    resolvesTo: plan
      ? { class: plan.class.name, plan: plan.name, broker: plan.broker, namespace: plan.namespace }
      : null,
    reason: reasonOf(summary),
  };
}
