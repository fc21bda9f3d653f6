import { catalogNamespace } from "../../catalog/stored-defaults.ts";
import { unlessForbidden } from "../../k8s/errors.ts";
import { type KubeObject, namespaceOf } from "../../k8s/objects.ts";
import type { ReadSession } from "../../operators/interface/reader.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";
import { defaultsIn, defaultsRef, listDefaults } from "../../operators/shared/catalog/stored-defaults.ts";
import { type Finding, findingFor } from "./findings.ts";

/** Stored defaults that stop provisioning in this namespace (undefined: in any). */
export async function damagedDefaultsFindings(
  session: ReadSession,
  operators: Operator[],
  namespace: string | undefined,
): Promise<Finding[]> {
  const catalogs = operators.flatMap(({ id, catalog }) => (isUnsupported(catalog) ? [] : { id, catalog }));
  if (catalogs.length === 0) return [];
  const stored = (await configMapsFor(session, namespace)).flatMap((configMap) => {
    const team = namespaceOf(configMap) === catalogNamespace ? undefined : namespaceOf(configMap);
    // A catalog of objects keeps the cluster's settings on those, and never reads the cluster's ConfigMap.
    return catalogs
      .filter(({ catalog }) => team !== undefined || catalog.provider !== undefined)
      .map(({ id }) => defaultsIn(configMap, id, team));
  });
  return (await Promise.all(stored)).flatMap(({ problem }) => {
    if (problem === undefined) return [];
    const { message: summary, advice } = problem;
    return findingFor({ code: "damaged-defaults", summary, advice }, summary);
  });
}

async function configMapsFor(session: ReadSession, namespace: string | undefined): Promise<KubeObject[]> {
  if (namespace === undefined) return listDefaults(session, true);
  const found = [...new Set([catalogNamespace, namespace])].map((place) =>
    unlessForbidden(session.cluster.get(defaultsRef(place)), undefined),
  );
  return (await Promise.all(found)).filter((configMap) => configMap !== undefined);
}
