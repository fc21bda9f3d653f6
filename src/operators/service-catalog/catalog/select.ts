import { classesToSearch, type Selection, selectFrom, type Wish } from "../../../catalog/selection.ts";
import type { Session } from "../../session.ts";
import { readCatalog } from "./read.ts";

/**
 * The plan for a new instance in this namespace, read consistently in two rounds of requests.
 * Throws `CatalogHidden` when the user may not read what would decide.
 */
export async function selectPlan(session: Session, namespace: string, wish: Wish): Promise<Selection> {
  const catalog = await readCatalog(session, {
    namespace,
    scope: wish.scope,
    plansOf: (classes) => classesToSearch(classes, wish),
  });
  const selection = selectFrom(catalog, wish);
  for (const warning of selection.warnings) session.reporter.warn(warning);
  return selection;
}
