import { editableIn } from "../../catalog/editable.ts";
import { type Catalog, mergeCatalogs } from "../../catalog/entries.ts";
import type { CatalogQuery } from "../../operators/interface/catalog.ts";
import { supported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";
import type { UseCaseContext } from "../context.ts";
import { askCatalogs } from "./operator.ts";
import { type CatalogFilter, queryFor, type ReadOptions, reportUnread } from "./read.ts";

/** Whose settings: a namespace's, or with undefined the cluster's. */
export type Place = string | undefined;

/** One operator's catalog as a namespace sees it. */
export interface View {
  operator: string;
  catalog: Catalog;
  /** Those whose settings are being looked at. */
  places: Place[];
}

export interface EditableCatalog extends Catalog {
  views: View[];
}

export function toEditable(views: View[], onlyStored = false): EditableCatalog {
  const parts = views.flatMap(({ catalog, places }) =>
    places.map((place) => editableIn(catalog, place, onlyStored)),
  );
  return { ...mergeCatalogs(parts), gaps: views.flatMap(({ catalog }) => catalog.gaps), views };
}

/** More than the chosen scope: a change must reckon with other brokers, and a namespace with the cluster. */
export async function readView(
  context: UseCaseContext,
  operator: Operator,
  query: CatalogQuery,
): Promise<View> {
  const source = supported(operator.catalog);
  const { namespace, scope = "all" } = query;
  const isCluster = scope === "cluster";
  // The cluster's settings reach a namespace's own broker by name, so its classes can be named too.
  const extent: CatalogQuery =
    isCluster && !source.provider
      ? { namespace: undefined, scope }
      : { namespace, scope: "all", withReplacedBrokers: isCluster };
  const catalog = await source.read(context, { ...query, ...extent });
  const namespaces =
    namespace === undefined
      ? [...catalog.classes, ...(catalog.stored ?? [])].flatMap((each) => each.namespace ?? [])
      : [namespace];
  const places = [...(scope === "namespace" ? [] : [undefined]), ...(isCluster ? [] : new Set(namespaces))];
  return { operator: operator.id, catalog, places };
}

export async function readViews(
  context: UseCaseContext,
  filter: CatalogFilter,
  brief?: boolean,
): Promise<View[]> {
  const query = { ...queryFor(context, filter), scope: filter.scope, brief };
  const answers = await askCatalogs(context, (operator) => readView(context, operator, query));
  return answers.map(({ answer }) => answer);
}

export async function readEditable(
  context: UseCaseContext,
  filter: CatalogFilter,
  { needs, brief }: Pick<ReadOptions, "needs" | "brief">,
): Promise<EditableCatalog> {
  const views = await readViews(context, filter, brief);
  reportUnread(context, mergeCatalogs(views.map(({ catalog }) => catalog)), filter, needs);
  return toEditable(views);
}
