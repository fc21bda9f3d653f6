// Which plan a new instance gets. With the catalog out of reach, exact names are passed on as they are.

import { svcat } from "../../../base/advice.ts";
import { type Failure, UsageError } from "../../../base/errors.ts";
import { type Catalog, type PlanEntry, whyUnread } from "../../../catalog/entries.ts";
import { UnknownName } from "../../../catalog/lookup.ts";
import {
  CatalogForbidden,
  classesToSearch,
  exactNamesOf,
  namesNoService,
  type PlanQuery,
  type Selection,
  selectFrom,
  Undecided,
} from "../../../catalog/selection.ts";
import { requireIntactDefaults } from "../../../catalog/stored-defaults.ts";
import type { InstanceRequest } from "../../interface/provisioning.ts";
import type { ReadSession } from "../../interface/reader.ts";
import { type Plans, platformTimeouts } from "./current-plan.ts";
import { pointAdviceAt, snapshotAdvice } from "./notices.ts";

export type Chosen =
  | { outcome: "plan"; selection: Selection; catalog: Catalog }
  /** The operator needs no plan, and none is marked. `sibling` is any plan of the class. */
  | { outcome: "class"; sibling: PlanEntry; catalog: Catalog }
  /** `why` is undefined when there is no broker to ask. */
  | { outcome: "unchecked"; why: Failure | undefined };

export function queryFor({ queryOf }: Plans, request: InstanceRequest): PlanQuery {
  const { class: className, plan, type, broker, scope, byKubeName } = request;
  const own = Object.entries(queryOf?.(request) ?? {}).filter(([, value]) => value !== undefined);
  const query: PlanQuery = {
    class: className,
    plan,
    type,
    broker,
    scope,
    byKubeName,
    ...Object.fromEntries(own),
  };
  if (broker === undefined || broker === query.broker) return query;
  throw new UsageError(`--broker names ${broker}, and another flag names ${query.broker}`, {
    advice: [{ say: "Give only one of them." }],
  });
}

/** Whether the operator's own `draft` could make something of it, with no catalog. */
export function needsNoCatalog({ source }: Plans, request: InstanceRequest): boolean {
  if (request.byKubeName || (request.type ?? request.broker ?? request.scope) !== undefined) return false;
  return source.provider?.isBuiltIn === true || exactNamesOf(request) !== undefined;
}

export function requireService(query: PlanQuery): void {
  if (!namesNoService(query)) return;
  throw new UsageError("no service was named: give --type, or --class with or without --plan", {
    advice: [{ say: "See what is on offer:", run: svcat("marketplace") }],
  });
}

/** A name that the snapshot lacks may be newer than it, so the platform is then asked too. */
export async function choosePlanFor(
  plans: Plans,
  request: InstanceRequest,
  session: ReadSession,
  fresh = false,
): Promise<Chosen> {
  const query = queryFor(plans, request);
  requireService(query);
  const isOptional = needsNoCatalog(plans, request);
  const catalog = await plans.source.read(session, {
    namespace: request.namespace,
    brokers: query.broker === undefined ? [] : [query.broker],
    onlyNamedBrokers: true,
    timeout: isOptional ? platformTimeouts.toCheck : undefined,
    fresh,
    plansOf: (classes) => classesToSearch(classes, query),
  });
  requireIntactDefaults(catalog);
  const brokers = catalog.brokers?.filter(({ name, isOnRequest }) =>
    query.broker === undefined ? !isOnRequest : name === query.broker,
  );
  const why = whyUnread({ brokers });
  if (isOptional && (why || (brokers?.length === 0 && catalog.gaps.length === 0)))
    return { outcome: "unchecked", why };
  if (why) throw why;

  try {
    return { outcome: "plan", selection: selectFrom(catalog, query), catalog };
  } catch (error) {
    pointAdviceAt(plans.operator, error);
    if (error instanceof CatalogForbidden && isOptional) return { outcome: "unchecked", why: error };
    if (error instanceof Undecided && plans.planIsOptional && query.type === undefined) {
      const [sibling] =
        error.choice.outcome === "tied" && error.choice.basis === "only" ? error.choice.plans : [];
      if (sibling) return { outcome: "class", sibling, catalog };
    }
    if (!(error instanceof UnknownName)) throw error;
    const advice = snapshotAdvice(catalog, session.cachedReader().now);
    if (advice.length > 0 && !fresh) return choosePlanFor(plans, request, session, true);
    // A flag may lead the operator to a class that it does not list.
    if (isOptional && (!request.parameters.validate || query.class !== request.class))
      return { outcome: "unchecked", why: error };
    error.advice.push(...advice);
    if (isOptional && advice.length > 0)
      error.advice.push({ say: "To send the names as they are, add --validate=false." });
    throw error;
  }
}
