import { groupBy } from "../../../base/group-by.ts";
import { type Catalog, compareEntries, type Gap } from "../../../catalog/entries.ts";
import { NotInstalled, unlessForbidden } from "../../../k8s/errors.ts";
import type { Kind, KubeObject } from "../../../k8s/objects.ts";
import type { CatalogQuery, CatalogSource } from "../../interface/catalog.ts";
import { type Forbidden, type ReadSession, visible } from "../../interface/reader.ts";
import { withTeamDefaults } from "../../shared/catalog/stored-defaults.ts";
import { compositionKind, definitionKind, operatorId } from "../kinds.ts";
import { compositeTypeOf, readClass, readPlan, reread } from "./entries.ts";

async function read({ cluster }: ReadSession, query: CatalogQuery): Promise<Catalog> {
  const { scope, selector, displayOnly, plansOf } = query;
  if (scope === "namespace") return { classes: [], plans: [], gaps: [] };
  const list = (kind: Kind, labelSelector?: string): Promise<KubeObject[] | Forbidden> =>
    unlessForbidden(cluster.list(kind, { labelSelector, displayOnly }), "forbidden" as const).catch(
      (error) => {
        // A provider can run without the core.
        if (error instanceof NotInstalled) return [];
        throw error;
      },
    );
  const [definitions, compositions] = await Promise.all([
    list(definitionKind, selector?.classes),
    list(compositionKind, selector?.plans),
  ]);
  const classes = (visible(definitions) ?? []).map(readClass).sort(compareEntries);
  const byType = groupBy(visible(compositions) ?? [], compositeTypeOf);
  const plans = ((await plansOf?.(classes)) ?? classes).flatMap((owner) =>
    (byType.get(compositeTypeOf(owner.object)) ?? []).map((composition) => readPlan(composition, owner)),
  );
  const gaps: Gap[] = [];
  if (definitions === "forbidden") gaps.push({ scope: "cluster", of: "classes" });
  if (definitions === "forbidden" || compositions === "forbidden")
    gaps.push({ scope: "cluster", of: "plans" });
  return { classes, plans: plans.sort(compareEntries), gaps };
}

export const catalog: CatalogSource = {
  kinds: [definitionKind, compositionKind],
  read: (session, query) =>
    withTeamDefaults(session, operatorId, query, (narrowed) => read(session, narrowed)),
  reread,
};
