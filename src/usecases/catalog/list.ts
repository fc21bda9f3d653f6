// The listings of the catalog: get classes, get plans, get types and marketplace.

import { groupBy } from "../../base/group-by.ts";
import {
  type Catalog,
  type ClassEntry,
  type Entry,
  isActive,
  isMarkedDefault,
  keyOf,
  type PlanEntry,
  plansOf,
} from "../../catalog/entries.ts";
import { classesNamedBy, findClasses } from "../../catalog/lookup.ts";
import { search } from "../../catalog/search.ts";
import { plansOfType } from "../../catalog/selection.ts";
import { isListedUnder, normalType } from "../../catalog/service-types.ts";
import { summarizeTypes, type TypeSummary } from "../../catalog/type-summary.ts";
import type { UseCaseContext } from "../context.ts";
import {
  type CatalogFilter,
  namedClass,
  namedPlan,
  planName,
  type ReadOptions,
  readPart,
  warnIfUnknown,
} from "./read.ts";

export interface ListRequest extends CatalogFilter {
  /** One entry, in place of all. */
  name?: string;
  type?: string;
  selector?: string;
  showInactive?: boolean;
  /** Only default plans. */
  default?: boolean;
  /** The objects will not be shown, so their schemas can be left out. */
  brief: boolean;
}

/** A class with the plans that are on offer. */
export interface Offer {
  class: ClassEntry;
  plans: PlanEntry[];
}

export async function listClasses(context: UseCaseContext, request: ListRequest): Promise<ClassEntry[]> {
  const { name, type } = request;
  const catalog = await readPart(context, request, {
    ...forDisplay(request),
    needs: "classes",
    // A plan may have a type that its class has not.
    plansOf: type === undefined ? () => [] : undefined,
    selector: { classes: request.selector },
  });
  const classes = type === undefined ? catalog.classes : classesOfType(catalog, type);
  if (name !== undefined) return [namedClass({ ...catalog, classes }, name, request)];
  return classes.filter((entry) => request.showInactive || isActive(entry));
}

function classesOfType({ classes, plans }: Catalog, type: string): ClassEntry[] {
  const owners = new Set(plans.filter((plan) => isListedUnder(plan, type)).map((plan) => keyOf(plan.class)));
  return classes.filter((entry) => isListedUnder(entry, type) || owners.has(keyOf(entry)));
}

export async function listPlans(context: UseCaseContext, request: ListRequest): Promise<PlanEntry[]> {
  const { name, type, class: owner, kubeName: byKubeName } = request;
  const isNarrow = name !== undefined || owner !== undefined;
  const catalog = await readPart(context, request, {
    ...forDisplay(request),
    needs: "plans",
    plansOf: isNarrow ? (classes) => classesNamedBy(classes, planName(name ?? "", request)) : undefined,
    selector: { plans: request.selector },
  });
  const plans = catalog.plans.filter(
    (plan) =>
      (type === undefined || isListedUnder(plan, type)) && (!request.default || isMarkedDefault(plan)),
  );
  if (name !== undefined) return [namedPlan({ ...catalog, plans }, name, request)];
  const shown = plans.filter((plan) => request.showInactive || isActive(plan));
  if (owner === undefined) return shown;
  const owners = warnIfUnknown(context, () => findClasses(catalog.classes, owner, { byKubeName })) ?? [];
  return plansOf(shown, ...owners);
}

export async function listTypes(context: UseCaseContext, request: ListRequest): Promise<TypeSummary[]> {
  const { name } = request;
  const { plans } = await readPart(context, request, { ...forDisplay(request), needs: "plans" });
  if (name === undefined) return summarizeTypes(plans);
  return summarizeTypes(plansOfType(plans.filter(isActive), name)).filter(
    ({ type }) => type === normalType(name),
  );
}

export async function listOffers(
  context: UseCaseContext,
  request: ListRequest & { words: string },
): Promise<Offer[]> {
  const { type, words } = request;
  const { classes, plans, gaps } = await readPart(context, request, {
    ...forDisplay(request),
    needs: "classes",
    selector: { classes: request.selector },
  });
  const found = new Set(search([...classes, ...plans], words));
  const isWanted = (entry: Entry): boolean =>
    found.has(entry) && isActive(entry) && (type === undefined || isListedUnder(entry, type));
  const plansByClass = groupBy(plans.filter(isWanted), (plan) => keyOf(plan.class));
  const arePlansForbidden = gaps.some((gap) => gap.of === "plans");
  return classes
    .map((entry) => ({ class: entry, plans: plansByClass.get(keyOf(entry)) ?? [] }))
    .filter((offer) => offer.plans.length > 0 || (arePlansForbidden && isWanted(offer.class)));
}

function forDisplay({ name, brief }: ListRequest): Omit<ReadOptions, "needs"> {
  return { isListing: name === undefined, displayOnly: true, brief };
}
