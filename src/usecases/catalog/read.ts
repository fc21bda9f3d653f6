import { listOf } from "../../base/words.ts";
import type { Catalog, ClassEntry, Gap, PlanEntry, ScopeName } from "../../catalog/entries.ts";
import { findClasses, findPlans, onlyOne, type PlanName, UnknownName } from "../../catalog/lookup.ts";
import { CatalogForbidden, requireBroker, within } from "../../catalog/selection.ts";
import type { Session } from "../../engine/session.ts";
import type { CatalogQuery } from "../../operators/interface/catalog.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { withCatalogOperator } from "./operator.ts";

/** Chooses a part of the catalog, and says how names in it are read. */
export interface CatalogFilter {
  allNamespaces?: boolean;
  scope?: ScopeName | "all";
  broker?: string;
  class?: string;
  kubeName?: boolean;
}

export interface OperatorCatalog extends Catalog {
  operator: Operator;
}

export interface ReadOptions extends Omit<CatalogQuery, "namespace"> {
  /** What the command cannot do without. */
  needs: Gap["of"];
  /** The filter only narrows a list, so one that matches nothing is no error. */
  isListing?: boolean;
}

/** What the user may see of the chosen part, with a warning about the rest. */
export async function readPart(
  context: UseCaseContext,
  filter: CatalogFilter,
  options: ReadOptions,
): Promise<OperatorCatalog> {
  const catalog = await read(context, filter, { ...options, scope: filter.scope });
  const check = (): void => requireBroker(catalog, filter);
  if (options.selector?.classes === undefined) {
    if (options.isListing) warnIfUnknown(context, check);
    else check();
  }
  return { ...catalog, ...within(catalog, filter) };
}

/** Undefined, with a warning, when the search finds nothing of that name. */
export function warnIfUnknown<T>({ reporter }: Session, search: () => T): T | undefined {
  try {
    return search();
  } catch (error) {
    if (!(error instanceof UnknownName)) throw error;
    reporter.warn(error.message, error.advice);
    return undefined;
  }
}

/** More than the chosen part: a change must reckon with other brokers, and a namespace with the cluster. */
export function readWhole(
  context: UseCaseContext,
  filter: CatalogFilter,
  options: ReadOptions,
): Promise<OperatorCatalog> {
  return read(context, filter, { ...options, scope: filter.scope === "cluster" ? "cluster" : "all" });
}

function read(
  context: UseCaseContext,
  { allNamespaces, scope = "all" }: CatalogFilter,
  { needs, ...query }: ReadOptions,
): Promise<OperatorCatalog> {
  return withCatalogOperator(context, async (operator) => {
    const namespace = allNamespaces ? undefined : context.cluster.namespace;
    const catalog = await supported(operator.catalog).read(context, { ...query, namespace });
    const gaps = catalog.gaps.filter((gap) => scope === "all" || gap.scope === scope);
    // An empty answer means nothing when the likeliest place is forbidden.
    const likeliest = scope === "namespace" ? "namespace" : "cluster";
    if (catalog[needs].length === 0 && gaps.some((gap) => gap.of === needs && gap.scope === likeliest)) {
      throw new CatalogForbidden(likeliest, [
        {
          say: "Ask for the right to list them. You can still provision with exact --class and --plan names.",
        },
      ]);
    }
    warnOfGaps(context, gaps, namespace);
    return { ...catalog, operator };
  });
}

/** The catalogs of exactly these namespaces, where undefined stands for the cluster's. */
export async function readNamespaces(
  session: Session,
  operator: Operator,
  namespaces: (string | undefined)[],
  brief?: boolean,
): Promise<OperatorCatalog> {
  const source = supported(operator.catalog);
  const parts = await Promise.all(
    [...new Set(namespaces)].map((namespace) =>
      source.read(session, { namespace, scope: namespace === undefined ? "cluster" : "namespace", brief }),
    ),
  );
  return {
    operator,
    classes: parts.flatMap((part) => part.classes),
    plans: parts.flatMap((part) => part.plans),
    gaps: parts.flatMap((part) => part.gaps),
  };
}

function warnOfGaps({ reporter }: Session, gaps: Gap[], namespace: string | undefined): void {
  const local = namespace === undefined ? "every namespace's" : `namespace ${namespace}'s`;
  for (const [scope, place] of [
    ["cluster", "the cluster-wide"],
    ["namespace", local],
  ]) {
    const lists = gaps.filter((gap) => gap.scope === scope).map((gap) => gap.of);
    if (lists.length > 0) reporter.warn(`you may not list ${place} ${listOf(lists)}, so they are left out`);
  }
}

export function planName(plan: string, filter: CatalogFilter): PlanName {
  return { plan, class: filter.class, byKubeName: filter.kubeName };
}

export function namedClass(catalog: Catalog, name: string, filter: CatalogFilter): ClassEntry {
  requireBroker(catalog, filter);
  return onlyOne(findClasses(within(catalog, filter).classes, name, { byKubeName: filter.kubeName }), name);
}

export function namedPlan(catalog: Catalog, name: string, filter: CatalogFilter): PlanEntry {
  requireBroker(catalog, filter);
  return onlyOne(findPlans(within(catalog, filter), planName(name, filter)), name);
}
