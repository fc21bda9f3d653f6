import { classesToSearch, type PlanQuery, type Selection, selectFrom } from "../../../catalog/selection.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { readCatalog } from "./read.ts";

/**
 * The plan for a new instance in this namespace, read consistently in two rounds of requests.
 * Throws `CatalogForbidden` when the user may not read what would decide.
 */
export async function selectPlan(
  session: ReadSession,
  namespace: string,
  planQuery: PlanQuery,
): Promise<Selection> {
  const catalog = await readCatalog(session, {
    namespace,
    scope: planQuery.scope,
    plansOf: (classes) => classesToSearch(classes, planQuery),
  });
  const selection = selectFrom(catalog, planQuery);
  for (const warning of selection.warnings) session.reporter.warn(warning);
  return selection;
}
