import type { Command } from "commander";
import type { JsonObject } from "../../base/values.ts";
import { type Catalog, type PlanEntry, priceOf, scopeOf } from "../../catalog/entries.ts";
import { findPlans, onlyOne } from "../../catalog/lookup.ts";
import { mostRows, parameterRows } from "../../catalog/parameters/schema-table.ts";
import { classesToSearch } from "../../catalog/selection.ts";
import { summarize } from "../../engine/summaries.ts";
import { nameOf, namespaceOf } from "../../k8s/objects.ts";
import { renderDetails, type Section } from "../../render/details.ts";
import type { Cell } from "../../render/surface.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { addNameFlags, classOption, labelOfEntry, type NameFlags, planName } from "../flags/catalog-names.ts";
import { allNamespacesOption, booleanOption } from "../flags/common.ts";
import { showSecretsOption } from "../flags/parameters.ts";
import { type CatalogAccess, withCatalog } from "../shared/catalog/access.ts";
import { readPart } from "../shared/catalog/reading.ts";
import { defaultsSections, summarySection, yesOrNo } from "../views/catalog-sections.ts";
import { type OutputFlags, outputOption, printData } from "../views/print.ts";
import { statusCell } from "../views/status-cell.ts";

interface Flags extends NameFlags, OutputFlags {
  showSchemas: boolean;
  showSecrets: boolean;
}

export function addDescribePlan(parent: Command, context: Context): void {
  const command = parent
    .command("plan")
    .aliases(["plans", "pl"])
    .summary("Show a plan with its parameters, defaults and instances")
    .description(
      "Show a plan, its stored defaults, the instances that use it, and the parameters that it takes.",
    )
    .argument("<name>", "The plan, as CLASS/PLAN or PLAN")
    .addOption(classOption())
    .addOption(booleanOption("--show-schemas", "Show the parameters; =false leaves them out", true))
    .addOption(showSecretsOption())
    .addOption(allNamespacesOption())
    .addOption(outputOption())
    .action((name: string, flags: Flags) => run(context, name, flags));
  withExamples(addNameFlags(command), [
    ["See which parameters a plan takes", "describe plan acme-mysql/basic"],
    ["See its schemas as the broker wrote them", "describe plan acme-mysql/basic -o yaml"],
  ]);
}

function run(context: Context, name: string, flags: Flags): Promise<void> {
  return withCatalog(context, {}, async (access) => {
    const catalog = await readPart(access, flags, {
      needs: "plans",
      plansOf: (classes) => classesToSearch(classes, { ...planName(name, flags), broker: flags.broker }),
    });
    const plan = nearestPlan(context, catalog, name, flags);
    if (await printData(context, flags, plan.object, [labelOfEntry(plan)])) return;
    const sections = [
      summarySection(plan, [
        ["Class", plan.class.name],
        ["Cost", priceOf(plan)],
        ["Default", yesOrNo(plan.isDefault)],
        ["Suggested", yesOrNo(plan.isSuggested)],
      ]),
      ...defaultsSections([plan.class, plan], catalog.plans, flags.showSecrets),
      ...(await instancesSections(access, plan)),
      ...(flags.showSchemas ? schemaSections(plan) : []),
    ];
    context.io.printRendered(await renderDetails(sections, context.io.stdout));
  });
}

/** Where both scopes have the name, Go svcat means the namespace's plan. */
function nearestPlan({ io }: Context, catalog: Catalog, name: string, flags: Flags): PlanEntry {
  const found = findPlans(catalog, planName(name, flags));
  const [local, ...otherLocal] = found.filter((plan) => scopeOf(plan) === "namespace");
  if (local === undefined || otherLocal.length > 0 || flags.allNamespaces) return onlyOne(found, name);
  if (found.length > 1) io.notice(`This is the namespace's plan. For the cluster's, add --scope cluster.`);
  return local;
}

/** In every namespace if the user may look there, else in this one. */
async function instancesSections(access: CatalogAccess, plan: PlanEntry): Promise<Section[]> {
  const { session, cataloguing, operator } = access;
  const { namespace } = session.cluster;
  const everywhere = await cataloguing.instancesOf(session, plan, undefined);
  const instances =
    everywhere === "forbidden" ? await cataloguing.instancesOf(session, plan, namespace) : everywhere;
  if (instances === "forbidden") {
    session.reporter.warn("you may not list instances, so they are left out");
    return [];
  }
  const rows = instances.map(({ kind, object }): Cell[] => [
    nameOf(object),
    namespaceOf(object) ?? "",
    statusCell(summarize({ operator, kind, object }, false), session.clock.now()),
  ]);
  const title = everywhere === "forbidden" ? `Instances in namespace ${namespace}` : "Instances";
  return [{ title, table: { headers: ["NAME", "NAMESPACE", "STATUS"], rows } }];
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
