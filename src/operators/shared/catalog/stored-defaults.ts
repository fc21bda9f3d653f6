// The ConfigMaps `svcat-defaults`. Each has one key for each operator, in the format of `get defaults`.

import { Failure } from "../../../base/errors.ts";
import { objectAt } from "../../../base/values.ts";
import { defaultsDocument, readDefaults } from "../../../catalog/defaults-file.ts";
import { parseDocument, refusal } from "../../../catalog/documents.ts";
import { withoutUnset } from "../../../catalog/edits.ts";
import type { Catalog, ClassDefaults, StoredDefaults } from "../../../catalog/entries.ts";
import {
  catalogNamespace,
  defaultsConfigMap,
  describeConfigMap,
  withStoredDefaults,
} from "../../../catalog/stored-defaults.ts";
import { unlessForbidden } from "../../../k8s/errors.ts";
import { coreKinds, type KubeObject, namespaceOf, type ObjectRef } from "../../../k8s/objects.ts";
import { renderYaml } from "../../../render/data.ts";
import type { CatalogQuery } from "../../interface/catalog.ts";
import type { ReadSession } from "../../interface/reader.ts";

/** `namespace` is undefined for the cluster's settings, here and below. */
export function defaultsRef(namespace: string | undefined): ObjectRef {
  return { kind: coreKinds.configMap, namespace: namespace ?? catalogNamespace, name: defaultsConfigMap };
}

export function defaultsKey(operator: string): string {
  return `${operator}.yaml`;
}

/** Undefined for no items. */
export async function formatDefaults(items: ClassDefaults[]): Promise<string | undefined> {
  return items.length === 0 ? undefined : renderYaml(defaultsDocument(items));
}

export async function defaultsIn(
  configMap: KubeObject | undefined,
  operator: string,
  namespace: string | undefined,
): Promise<StoredDefaults> {
  const key = defaultsKey(operator);
  const stored = objectAt(configMap, "data")?.[key];
  const text = typeof stored === "string" ? stored.replace(/^\ufeff/, "") : "";
  const source = { name: `${key} of ${describeConfigMap(namespace)}` };
  try {
    // Where `kubectl create configmap --from-file` puts a file in any other encoding.
    if (objectAt(configMap, "binaryData")?.[key] !== undefined) throw refusal(source, "is not UTF-8 text");
    if (text.trim() === "") return { operator, namespace, classes: [] };
    const classes = readDefaults(await parseDocument(text, source), source).map(
      ({ name, broker, settings, plans }) => ({
        name,
        broker,
        settings: withoutUnset(settings),
        plans: plans.map((plan) => ({ ...plan, settings: withoutUnset(plan.settings) })),
      }),
    );
    return { operator, namespace, classes };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    // The commands that it advises would stop at this same key.
    const advice = [
      ...error.advice.filter(({ run }) => run === undefined),
      { say: "Correct that key with kubectl edit, or remove it and set the defaults again." },
    ];
    return { operator, namespace, classes: [], problem: new Failure(error.message, { advice }) };
  }
}

export async function readDefaultsOf(
  { cluster }: ReadSession,
  operator: string,
  namespace: string | undefined,
): Promise<StoredDefaults> {
  const found = await unlessForbidden(cluster.get(defaultsRef(namespace)), "forbidden");
  if (found === "forbidden") return { operator, namespace, classes: [], isForbidden: true };
  return defaultsIn(found, operator, namespace);
}

/** The cluster's and every team's. A user who may not list them has none. */
export function listDefaults({ cluster }: ReadSession, cached?: boolean): Promise<KubeObject[]> {
  const query = { fieldSelector: `metadata.name=${defaultsConfigMap}`, cached };
  return unlessForbidden(cluster.list(coreKinds.configMap, query), []);
}

/** Those of the query's namespace, or of all. */
export async function readTeamDefaults(
  session: ReadSession,
  operator: string,
  { namespace, scope, displayOnly }: CatalogQuery,
): Promise<StoredDefaults[]> {
  if (namespace === catalogNamespace || (namespace === undefined && scope === "cluster")) return [];
  if (namespace !== undefined) return [await readDefaultsOf(session, operator, namespace)];
  const found = await listDefaults(session, displayOnly);
  const teams = found.filter((each) => namespaceOf(each) !== catalogNamespace);
  return Promise.all(teams.map((each) => defaultsIn(each, operator, namespaceOf(each))));
}

/**
 * For a source whose entries are objects. `read` gets the query with a `plansOf` that knows the team's aliases,
 * and need not wait for anything else.
 */
export async function withTeamDefaults(
  session: ReadSession,
  operator: string,
  query: CatalogQuery,
  read: (query: CatalogQuery) => Promise<Catalog>,
): Promise<Catalog> {
  const reading = readTeamDefaults(session, operator, query);
  const { namespace, plansOf, scope = "all", selector } = query;
  const extent = { namespace, hasEveryClass: scope === "all" && selector === undefined };
  const narrowed: CatalogQuery["plansOf"] =
    plansOf &&
    (async (classes) =>
      plansOf(withStoredDefaults({ classes, plans: [], gaps: [] }, await reading, extent).classes));
  const [catalog, stored] = await Promise.all([read({ ...query, plansOf: narrowed }), reading]);
  return withStoredDefaults(catalog, stored, extent);
}
