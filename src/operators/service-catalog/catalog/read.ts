import { objectAt } from "../../../base/values.ts";
import { type Catalog, type ClassEntry, compareEntries, type Gap, keyOf } from "../../../catalog/entries.ts";
import type { Query } from "../../../k8s/cluster.ts";
import { NotInstalled, unlessForbidden } from "../../../k8s/errors.ts";
import { type Kind, type KubeObject, namespaceOf } from "../../../k8s/objects.ts";
import type { CatalogQuery } from "../../interface/catalog.ts";
import type { Forbidden, ReadSession } from "../../interface/reader.ts";
import { withTeamDefaults } from "../../shared/catalog/stored-defaults.ts";
import { operatorId, type Scope, scopes } from "../kinds.ts";
import { listByLabel } from "./by-label.ts";
import { absentClass, classNameOfPlan, readClass, readPlan, scopeOfEntry } from "./entries.ts";

/** Past this many classes, a selector would save little and make a long URL. */
const mostClassesInSelector = 20;

export interface Listed {
  scope: Scope;
  classes: KubeObject[] | Forbidden;
  plans: KubeObject[] | Forbidden;
}

export function readCatalog(session: ReadSession, query: CatalogQuery): Promise<Catalog> {
  return withTeamDefaults(session, operatorId, query, (narrowed) => readEntries(session, narrowed));
}

/** Classes are few and carry the aliases, so all are read. Plans are many, and read by class where possible. */
async function readEntries(session: ReadSession, query: CatalogQuery): Promise<Catalog> {
  const wanted = scopes.filter(({ name }) => (query.scope ?? "all") === "all" || query.scope === name);
  const classLists = Promise.all(
    wanted.map(async (scope) => ({
      scope,
      classes: await list(session, scope.class, query, query.selector?.classes),
    })),
  );
  const narrowing =
    query.plansOf &&
    classLists.then((lists) =>
      query.plansOf?.(lists.flatMap(({ scope, classes }) => classesIn(scope, classes))),
    );
  const planLists = Promise.all(
    wanted.map(async (scope) => listPlans(session, scope, query, await narrowing)),
  );
  const [listed, plans] = await Promise.all([classLists, planLists]);
  return assemble(listed.map((each, index) => ({ ...each, plans: plans[index] ?? [] })));
}

function classesIn(scope: Scope, objects: KubeObject[] | Forbidden): ClassEntry[] {
  return objects === "forbidden" ? [] : objects.map((object) => readClass(scope, object));
}

export function assemble(listed: Listed[]): Catalog {
  const classes = listed.flatMap((each) => classesIn(each.scope, each.classes));
  const owners = new Map(classes.map((entry) => [keyOf(entry), entry]));
  const plans = listed.flatMap(({ scope, classes: classList, plans: planList }) =>
    (planList === "forbidden" ? [] : planList).map((object) => {
      const key = keyOf({ namespace: namespaceOf(object), kubeName: classNameOfPlan(scope, object) });
      const owner = owners.get(key) ?? absentClass(scope, object, { gone: classList !== "forbidden" });
      return readPlan(scope, object, owner);
    }),
  );
  const gaps = listed.flatMap((each) =>
    (["classes", "plans"] as const)
      .filter((of) => each[of] === "forbidden")
      .map((of): Gap => ({ scope: each.scope.name, of })),
  );
  return { classes: classes.sort(compareEntries), plans: plans.sort(compareEntries), gaps };
}

async function listPlans(
  session: ReadSession,
  scope: Scope,
  query: CatalogQuery,
  classes: ClassEntry[] | undefined,
): Promise<KubeObject[] | Forbidden> {
  const listWhere = (term?: string): Promise<KubeObject[] | Forbidden> =>
    list(session, scope.plan, query, [term, query.selector?.plans].filter(Boolean).join(","));
  if (classes === undefined) return listWhere();
  const names = classes.filter((entry) => scopeOfEntry(entry) === scope).map((entry) => entry.kubeName);
  if (names.length === 0) return [];
  if (names.length > mostClassesInSelector) return listWhere();

  const found = await listByLabel(`${scope.classField}Ref.name`, names, listWhere);
  // Every class has a plan, so the labels must be out of date.
  return found !== "forbidden" && found.length === 0 ? listWhere() : found;
}

async function list(
  { cluster }: ReadSession,
  kind: Kind,
  { namespace, scope, displayOnly, brief }: CatalogQuery,
  labelSelector: string | undefined,
): Promise<KubeObject[] | Forbidden> {
  const query: Query = {
    namespace: kind.namespaced ? namespace : undefined,
    labelSelector: labelSelector || undefined,
    displayOnly,
  };
  try {
    return await unlessForbidden(
      cluster.collect(kind, query, brief ? withoutBulk : (object) => object),
      "forbidden",
    );
  } catch (error) {
    // Namespaced brokers were once behind a feature gate.
    if (error instanceof NotInstalled && kind.namespaced && scope !== "namespace") return [];
    throw error;
  }
}

export function withoutBulk(object: KubeObject): KubeObject {
  const { managedFields: _fields, labels: _labels, ...metadata } = objectAt(object, "metadata") ?? {};
  const {
    instanceCreateParameterSchema: _create,
    instanceUpdateParameterSchema: _update,
    serviceBindingCreateParameterSchema: _bind,
    ...spec
  } = objectAt(object, "spec") ?? {};
  return { metadata, spec, status: object.status };
}
