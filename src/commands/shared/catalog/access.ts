import { Failure } from "../../../base/errors.ts";
import { listOf } from "../../../base/words.ts";
import type { Catalog } from "../../../catalog/entries.ts";
import { CatalogHidden, within } from "../../../catalog/selection.ts";
import { isRefusal, NotInstalled } from "../../../k8s/errors.ts";
import type { Editor } from "../../../lifecycle/catalog/editor.ts";
import { installedOperators } from "../../../lifecycle/locate.ts";
import type { CatalogQuery } from "../../../operators/catalog.ts";
import { isUnsupported, type Operator, supported } from "../../../operators/operator.ts";
import type { Session } from "../../../operators/session.ts";
import type { Context } from "../context.ts";
import type { ScopeFlag } from "../flags.ts";
import { chosenOperators } from "../targets.ts";

export interface CatalogAccess extends Editor {
  operator: Operator;
}

/** The flags that choose a part of the catalog. */
export interface PlaceFlags {
  allNamespaces?: boolean;
  scope?: ScopeFlag;
  broker?: string;
}

/** Runs `work` with the operator that keeps a catalog. Whether it is installed is asked only after a refusal. */
export async function withCatalog(
  context: Context,
  { dryRun }: Pick<Editor, "dryRun">,
  work: (access: CatalogAccess) => Promise<void>,
): Promise<void> {
  const operators = chosenOperators(context);
  const operator = operators.find(({ catalog }) => !isUnsupported(catalog)) ?? operators[0];
  if (operator === undefined) throw new Error("no operator is known");
  const cataloguing = supported(operator.catalog);
  const session = await context.session();
  try {
    await work({ session, operator, cataloguing, dryRun });
  } catch (error) {
    // RBAC refuses even kinds that do not exist.
    if (error instanceof NotInstalled || error instanceof CatalogHidden || isRefusal(error, "forbidden")) {
      await requireInstalled(session, operator, operators);
    }
    throw error;
  }
}

async function requireInstalled(session: Session, wanted: Operator, operators: Operator[]): Promise<void> {
  const installed = await installedOperators(session, operators);
  if (installed.includes(wanted)) return;
  const refusals = installed.map(({ catalog }) => catalog).filter(isUnsupported);
  throw new Failure(`${wanted.title} is not installed on ${session.cluster.server}`, {
    details: refusals.map(({ unsupported }) => unsupported),
    advice: [
      ...refusals.flatMap(({ advice = [] }) => advice),
      { say: "Check that this is the cluster you mean, and choose another with --context." },
    ],
  });
}

/** What the user may see of the chosen part, with a warning about the rest. */
export async function readVisible(
  editor: Editor,
  flags: PlaceFlags,
  query: Omit<CatalogQuery, "namespace" | "scope"> = {},
): Promise<Catalog> {
  return within(await readAllBrokers(editor, flags, query), { broker: flags.broker });
}

/** The same, whatever `--broker` says: a change must reckon with the other brokers' names and defaults. */
export async function readAllBrokers(
  { session, cataloguing }: Editor,
  { allNamespaces, scope = "all" }: PlaceFlags,
  query: Omit<CatalogQuery, "namespace" | "scope"> = {},
): Promise<Catalog> {
  const namespace = allNamespaces ? undefined : session.cluster.namespace;
  const catalog = await cataloguing.read(session, { ...query, namespace, scope });
  const places = {
    cluster: "the cluster-wide",
    namespace: namespace === undefined ? "every namespace's" : `namespace ${namespace}'s`,
  };
  const hidden = (["cluster", "namespace"] as const).flatMap((name) => {
    const lists = catalog.gaps.filter((gap) => gap.scope === name).map((gap) => gap.of);
    return lists.length === 0 ? [] : [`${places[name]} ${listOf(lists)}`];
  });
  if (hidden.length === (scope === "all" ? 2 : 1) && catalog.classes.length + catalog.plans.length === 0) {
    throw new CatalogHidden(scope === "all" ? "cluster" : scope, [
      { say: "Ask for the right to list them. You can still provision with exact --class and --plan names." },
    ]);
  }
  for (const part of hidden) session.reporter.warn(`you may not list ${part}, so they are left out`);
  return catalog;
}
