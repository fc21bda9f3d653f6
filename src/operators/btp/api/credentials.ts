// Which access Secret the operator uses, in the operator's own order.

import { Failure } from "../../../base/errors.ts";
import { textAt } from "../../../base/values.ts";
import { listOf } from "../../../base/words.ts";
import { unlessForbidden } from "../../../k8s/errors.ts";
import { coreKinds, type KubeObject, namespaceOf, type ObjectRef } from "../../../k8s/objects.ts";
import type { CachedReader, Forbidden } from "../../interface/reader.ts";

export const accessSecret = "sap-btp-service-operator";
export const operatorConfig = "sap-btp-operator-config";
/** Where the operator's own instructions install it. */
const usualNamespace = "sap-btp-operator";

export interface OperatorNamespaces {
  /** Holds the cluster's access Secret. */
  release: string;
  /** Holds those of single namespaces, and those that instances name. */
  management: string;
}

/** Whose access is wanted. A binding has that of its instance. */
export interface AccessQuery {
  /** Undefined for the cluster's own. */
  namespace?: string;
  /** An instance's `spec.btpAccessCredentialsSecret`. */
  named?: string;
}

export function namedAccessSecretOf(instance: KubeObject | undefined): string | undefined {
  return textAt(instance, "spec.btpAccessCredentialsSecret");
}

/** By the operator's ConfigMap. Where that cannot be read, it is taken to be in its usual namespace. */
export function operatorNamespaces(reader: CachedReader): Promise<OperatorNamespaces> {
  return reader.remote("btp namespaces", async (cluster) => {
    const { configMap: kind } = coreKinds;
    const ref = { kind, namespace: usualNamespace, name: operatorConfig };
    // Anyone can make a namesake in a namespace of their own, so the usual one comes first.
    const usual = await unlessForbidden(cluster.get(ref), undefined);
    const found = usual
      ? [usual]
      : await unlessForbidden(cluster.list(kind, { fieldSelector: `metadata.name=${operatorConfig}` }), []);
    const configs = found.filter((one) => textAt(one, "data.RELEASE_NAMESPACE") === namespaceOf(one));
    if (configs.length > 1) {
      const places = listOf(configs.map((one) => namespaceOf(one) ?? ""));
      throw new Failure(`the BTP operator's ConfigMap ${operatorConfig} could be the one in ${places}`, {
        advice: [{ say: "Delete those that no operator uses." }],
      });
    }
    const release = textAt(configs[0], "data.RELEASE_NAMESPACE") ?? usualNamespace;
    return { release, management: textAt(configs[0], "data.MANAGEMENT_NAMESPACE") ?? release };
  });
}

/** The operator takes the first of these that exists. */
export function accessCandidates(
  { namespace, named }: AccessQuery,
  { release, management }: OperatorNamespaces,
): ObjectRef[] {
  const secret = (place: string, name: string): ObjectRef => ({
    kind: coreKinds.secret,
    namespace: place,
    name,
  });
  if (named !== undefined) return [secret(management, named)];
  const own =
    namespace === undefined
      ? []
      : [secret(namespace, accessSecret), secret(management, `${namespace}-${accessSecret}`)];
  return [...own, secret(release, accessSecret)];
}

/** One that may not be read is never passed over, as the next may open another subaccount. */
async function findAccessSecret(
  query: AccessQuery,
  reader: CachedReader,
): Promise<ObjectRef | undefined | Forbidden> {
  for (const ref of accessCandidates(query, await operatorNamespaces(reader))) {
    const found = await reader.find(ref);
    if (found !== undefined) return found === "forbidden" ? found : ref;
  }
  return undefined;
}

export async function requireAccessSecret(
  query: AccessQuery,
  reader: CachedReader,
): Promise<ObjectRef | Forbidden> {
  const found = await findAccessSecret(query, reader);
  if (found !== undefined) return found;
  const tried = accessCandidates(query, await operatorNamespaces(reader));
  const names = tried.map(({ namespace, name }) => `${namespace}/${name}`);
  throw new Failure(`there is no access Secret ${listOf(names, "or")}`, {
    advice: [{ say: "Restore it: it holds the credentials for Service Manager." }],
  });
}
