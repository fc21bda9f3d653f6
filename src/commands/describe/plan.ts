import type { JsonObject } from "../../base/values.ts";
import { isMarkedSuggested, type PlanEntry, priceOf } from "../../catalog/entries.ts";
import { mostRows, parameterRows } from "../../catalog/parameters/schema-table.ts";
import { summarize } from "../../engine/summaries.ts";
import { nameOf, namespaceOf } from "../../k8s/objects.ts";
import { renderDetails, type Section } from "../../render/details.ts";
import type { Cell } from "../../render/surface.ts";
import { describePlan, type PlanInstances } from "../../usecases/catalog/describe.ts";
import type { CatalogFilter } from "../../usecases/catalog/read.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { classOption, nameOptions } from "../flags/catalog-names.ts";
import { allNamespacesOption, booleanOption } from "../flags/common.ts";
import { isForPeople } from "../flags/output.ts";
import { showSecretsOption } from "../flags/parameters.ts";
import { labelOfEntry } from "../views/catalog-cells.ts";
import { defaultsSections, summarySection, yesOrNo } from "../views/catalog-sections.ts";
import { type OutputFlags, outputOption, printData } from "../views/print.ts";
import { statusCell } from "../views/status-cell.ts";

interface Flags extends CatalogFilter, OutputFlags {
  showSchemas: boolean;
  showSecrets: boolean;
}

export const describePlanCommand: CommandSpec = {
  name: "plan",
  aliases: ["plans", "pl"],
  summary: "Show a plan with its parameters, defaults and instances",
  description:
    "Show a plan, its stored defaults, the instances that use it, and the parameters that it takes.",
  operands: ["<name>", "The plan, as CLASS/PLAN or PLAN"],
  options: () => [
    classOption(),
    booleanOption("--show-schemas", "Show the parameters; =false leaves them out", true),
    showSecretsOption,
    allNamespacesOption,
    outputOption,
    ...nameOptions(),
  ],
  examples: [
    ["See which parameters a plan takes", "describe plan acme-mysql/basic"],
    ["See its schemas as the broker wrote them", "describe plan acme-mysql/basic -o yaml"],
  ],
  async run(context, name: string, flags: Flags) {
    const request = { ...flags, name, withInstances: isForPeople(flags) };
    const { plan, catalog, instances } = await describePlan(await context.useCase(), request);
    if (await printData(context, flags, plan.object, [labelOfEntry(plan)])) return;
    const sections = [
      summarySection(plan, [
        ["Class", plan.class.name],
        ["Cost", priceOf(plan)],
        [
          "Default",
          plan.team?.isDefault && !plan.isDefault
            ? `in namespace ${plan.team.namespace}`
            : yesOrNo(plan.isDefault),
        ],
        ["Suggested", yesOrNo(isMarkedSuggested(plan))],
      ]),
      ...defaultsSections(plan, catalog.plans, flags.showSecrets),
      ...(instances ? [instancesSection(instances, context.clock.now())] : []),
      ...(flags.showSchemas ? schemaSections(plan) : []),
    ];
    context.io.printRendered(await renderDetails(sections, context.io.stdout));
  },
};

function instancesSection({ resources, namespace }: PlanInstances, now: number): Section {
  const rows = resources.map((resource): Cell[] => [
    nameOf(resource.object),
    namespaceOf(resource.object) ?? "",
    statusCell(summarize(resource, false), now),
  ]);
  const title = namespace === undefined ? "Instances" : `Instances in namespace ${namespace}`;
  return { title, table: { headers: ["NAME", "NAMESPACE", "STATUS"], rows } };
}

function schemaSections({ schemas }: PlanEntry): Section[] {
  const titled: [string, JsonObject | undefined][] = [
    ["Provision parameters", schemas.create],
    ["Update parameters", schemas.update],
    ["Bind parameters", schemas.bind],
  ];
  return titled.flatMap(([title, schema]) => (schema === undefined ? [] : [schemaSection(title, schema)]));
}

function schemaSection(title: string, schema: JsonObject): Section {
  const parameters = parameterRows(schema);
  const rows = parameters.map((row) => [
    row.name,
    row.type,
    row.required ? "yes" : "",
    row.default,
    row.allowed,
    row.description,
  ]);
  return {
    title,
    table: { headers: ["NAME", "TYPE", "REQUIRED", "DEFAULT", "ALLOWED", "DESCRIPTION"], rows },
    lines: rows.length < mostRows ? [] : [`These are the first ${mostRows}; -o yaml has the whole schema.`],
  };
}
