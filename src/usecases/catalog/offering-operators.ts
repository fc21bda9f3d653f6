import { Failure } from "../../base/errors.ts";
import { type Catalog, mergeCatalogs, whyUnread } from "../../catalog/entries.ts";
import { UnknownName } from "../../catalog/lookup.ts";
import { classesToSearch, type PlanQuery, selectFrom, Undecided } from "../../catalog/selection.ts";
import type { Session } from "../../engine/session.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";

/**
 * Of several operators, those whose catalogs have the best claim to a request, by the rules that choose a plan.
 * Throws when no catalog knows the name, or one that cannot be read might have won.
 */
export async function operatorsOffering(
  session: Session,
  operators: Operator[],
  namespace: string,
  query: PlanQuery,
): Promise<Operator[]> {
  const brokers = query.broker === undefined ? [] : [query.broker];
  const plansOf = (classes: Catalog["classes"]): Catalog["classes"] | undefined =>
    classesToSearch(classes, query);
  const sources = operators.flatMap(({ catalog }) => (isUnsupported(catalog) ? [] : [catalog]));
  const catalog = mergeCatalogs(
    await Promise.all(sources.map((source) => source.read(session, { namespace, brokers, plansOf }))),
  );
  const having = (entries: { operator: string }[]): Operator[] =>
    operators.filter(({ id }) => entries.some(({ operator }) => operator === id));
  const unread = whyUnread(catalog);
  if (unread && query.type !== undefined) {
    unread.advice.push({ say: "To choose among one operator's plans, add --operator." });
    throw unread;
  }
  try {
    return having([selectFrom(catalog, query).plan]);
  } catch (error) {
    if (error instanceof Undecided && error.choice.outcome === "tied") return having(error.choice.plans);
    if (error instanceof UnknownName && unread === undefined) throw error;
    if (error instanceof Failure) return operators;
    throw error;
  }
}
