import { type Catalog, type ClassEntry, type PlanEntry, plansOf, scopeOf } from "../../catalog/entries.ts";
import { findPlans, onlyOne } from "../../catalog/lookup.ts";
import { classesToSearch } from "../../catalog/selection.ts";
import type { Session } from "../../engine/session.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Operator, Resource } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { operatorOf } from "./operator.ts";
import { type CatalogFilter, namedClass, planName, readPart } from "./read.ts";

/** `plans` is undefined when the user may not read them. */
export async function describeClass(
  context: UseCaseContext,
  request: CatalogFilter & { name: string },
): Promise<{ entry: ClassEntry; plans?: PlanEntry[] }> {
  const { name, broker, scope, kubeName: byKubeName } = request;
  const catalog = await readPart(context, request, {
    needs: "classes",
    plansOf: (classes) => classesToSearch(classes, { class: name, broker, scope, byKubeName }),
  });
  const entry = namedClass(catalog, name, request);
  const arePlansForbidden = catalog.gaps.some((gap) => gap.of === "plans" && gap.scope === scopeOf(entry));
  return { entry, plans: arePlansForbidden ? undefined : plansOf(catalog.plans, entry) };
}

export interface PlanInstances {
  resources: Resource[];
  /** Set when the user may look only in this one. */
  namespace?: string;
}

export async function describePlan(
  context: UseCaseContext,
  request: CatalogFilter & { name: string; withInstances: boolean },
): Promise<{ plan: PlanEntry; catalog: Catalog; instances?: PlanInstances }> {
  const name = planName(request.name, request);
  const catalog = await readPart(context, request, {
    needs: "plans",
    plansOf: (classes) => classesToSearch(classes, { ...name, broker: request.broker }),
  });
  const found = findPlans(catalog, name);
  // Where both scopes have the name, Go svcat means the namespace's plan.
  const local = found.filter((plan) => scopeOf(plan) === "namespace");
  const prefersLocal = found.length > 1 && local.length === 1 && !request.allNamespaces;
  if (prefersLocal)
    context.reporter.notice("This is the namespace's plan. For the cluster's, add --scope cluster.");
  const plan = onlyOne(prefersLocal ? local : found, request.name);
  const instances = request.withInstances
    ? await instancesOf(context, operatorOf(context, plan), plan)
    : undefined;
  return { plan, catalog, instances };
}

/** In every namespace if the user may look there, else in this one. */
async function instancesOf(
  session: Session,
  operator: Operator,
  plan: PlanEntry,
): Promise<PlanInstances | undefined> {
  for (const namespace of [undefined, session.cluster.namespace]) {
    const found = await supported(operator.catalog).instancesOf?.(session, plan, namespace);
    if (found === undefined) return undefined;
    if (found !== "forbidden") return { resources: found.map((each) => ({ ...each, operator })), namespace };
  }
  session.reporter.warn("you may not list instances, so they are left out");
  return undefined;
}
