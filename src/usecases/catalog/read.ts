import { listOf } from "../../base/words.ts";
import { findPlainest } from "../../catalog/editable.ts";
import {
  type Catalog,
  type ClassEntry,
  type Gap,
  mergeCatalogs,
  type PlanEntry,
  type ScopeName,
} from "../../catalog/entries.ts";
import { findClasses, findPlans, onlyOne, type PlanName, UnknownName } from "../../catalog/lookup.ts";
import { CatalogForbidden, requireBroker, within } from "../../catalog/selection.ts";
import { warningsOfDefaults } from "../../catalog/stored-defaults.ts";
import type { Session } from "../../engine/session.ts";
import type { CatalogQuery } from "../../operators/interface/catalog.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import { warnOfOldSnapshots } from "../../operators/shared/catalog/notices.ts";
import type { UseCaseContext } from "../context.ts";
import { askCatalogs } from "./operator.ts";

/** Chooses a part of the catalog, and says how names in it are read. */
export interface CatalogFilter {
  allNamespaces?: boolean;
  scope?: ScopeName | "all";
  broker?: string;
  class?: string;
  kubeName?: boolean;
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
  { needs, isListing, ...options }: ReadOptions,
): Promise<Catalog> {
  const query = { ...options, ...queryFor(context, filter), scope: filter.scope, onlyNamedBrokers: true };
  const answers = await askCatalogs(context, ({ catalog }) => supported(catalog).read(context, query));
  const catalog = mergeCatalogs(answers.map(({ answer }) => answer));
  reportUnread(context, catalog, filter, needs);
  const check = (): void => requireBroker(catalog, filter);
  if (options.selector?.classes === undefined) {
    if (isListing) warnIfUnknown(context, check);
    else check();
  }
  return within(catalog, filter);
}

export function queryFor({ cluster }: Session, { allNamespaces, broker }: CatalogFilter): CatalogQuery {
  return { namespace: allNamespaces ? undefined : cluster.namespace, brokers: broker ? [broker] : [] };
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

/** Warns of what could not be read, and throws if that leaves none of what the command needs. */
export function reportUnread(
  session: Session,
  catalog: Catalog,
  { allNamespaces, scope = "all" }: CatalogFilter,
  needs: Gap["of"],
): void {
  const { reporter, clock, cluster } = session;
  const gaps = catalog.gaps.filter((gap) => scope === "all" || gap.scope === scope);
  const errors = (catalog.brokers ?? []).flatMap(({ error }) => error ?? []);
  const fatal = catalog.classes.length + catalog.plans.length === 0 ? errors.pop() : undefined;
  for (const { message, advice } of errors) reporter.warn(message, advice);
  if (fatal) throw fatal;
  // An empty answer means nothing when the likeliest place is forbidden.
  const likeliest = scope === "namespace" ? "namespace" : "cluster";
  if (catalog[needs].length === 0 && gaps.some((gap) => gap.of === needs && gap.scope === likeliest)) {
    throw new CatalogForbidden(likeliest, [
      { say: "Ask for the right to list them. You can still provision with exact --class and --plan names." },
    ]);
  }
  warnOfGaps(session, gaps, allNamespaces ? undefined : cluster.namespace);
  for (const { problem } of catalog.stored ?? []) if (problem) reporter.warn(problem.message, problem.advice);
  for (const warning of warningsOfDefaults(catalog, false)) reporter.warn(warning);
  warnOfOldSnapshots(catalog, clock.now(), reporter);
}

function warnOfGaps({ reporter }: Session, gaps: Gap[], namespace: string | undefined): void {
  const local = namespace === undefined ? "every namespace's" : `namespace ${namespace}'s`;
  for (const [scope, place] of [
    ["cluster", "the cluster-wide"],
    ["namespace", local],
  ]) {
    const lists = [...new Set(gaps.filter((gap) => gap.scope === scope).map((gap) => gap.of))];
    if (lists.length > 0) reporter.warn(`you may not list ${place} ${listOf(lists)}, so they are left out`);
  }
}

export function planName(plan: string, filter: CatalogFilter): PlanName {
  return { plan, class: filter.class, byKubeName: filter.kubeName };
}

/** With `--scope`, a name may mean that scope's settings for a class of the other. */
function findIn<T>(catalog: Catalog, filter: CatalogFilter, find: (part: Catalog) => T): T {
  requireBroker(catalog, filter);
  return findPlainest(within(catalog, filter), (filter.scope ?? "all") !== "all", find);
}

export function namedClass(catalog: Catalog, name: string, filter: CatalogFilter): ClassEntry {
  const naming = { byKubeName: filter.kubeName };
  return findIn(catalog, filter, ({ classes }) => onlyOne(findClasses(classes, name, naming), name));
}

export function namedPlan(catalog: Catalog, name: string, filter: CatalogFilter): PlanEntry {
  return findIn(catalog, filter, (part) => onlyOne(findPlans(part, planName(name, filter)), name));
}
