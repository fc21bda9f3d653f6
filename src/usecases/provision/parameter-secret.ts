// The Secret that holds the secret parameters of a guided provision.

import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import { type JsonObject, textAt, tryParseJson } from "../../base/values.ts";
import { isEqual } from "../../catalog/parameters/compare.ts";
import type { SecretKey } from "../../catalog/parameters/input.ts";
import type { Session } from "../../engine/session.ts";
import { isStatusError, mayHaveLanded, unlessForbidden } from "../../k8s/errors.ts";
import {
  annotationOf,
  coreKinds,
  isTerminating,
  type KubeObject,
  manifestOf,
  nameOf,
  refOf,
} from "../../k8s/objects.ts";

/** Names the instance that the Secret was made for. */
const parametersForKey = "kubectl-svcat/parameters-for";
const key = "parameters";

export interface ParameterSecret {
  source: SecretKey;
  /** Undefined when an earlier run left the same Secret. */
  manifest: KubeObject | undefined;
}

/**
 * Finds a name, and writes nothing. A Secret with other values is never changed: an orphan may need them.
 * For that reason too it has no owner, which would take it along when the instance is abandoned or retried.
 */
export async function planParameterSecret(
  { cluster }: Session,
  instance: { name: string; namespace: string },
  values: JsonObject,
): Promise<ParameterSecret> {
  const { namespace } = instance;
  const stem = `${instance.name.slice(0, 230).replace(/[-.]+$/, "")}-parameters`;
  const data = { [key]: Buffer.from(JSON.stringify(values)).toString("base64") };
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    const annotations = { [parametersForKey]: instance.name };
    const manifest = {
      ...manifestOf(coreKinds.secret, { name, namespace, annotations }, {}),
      spec: undefined,
      data,
    };
    const found = await unlessForbidden(cluster.get(refOf(coreKinds.secret, manifest)), undefined);
    if (found === undefined) return { source: { name, key }, manifest };
    if (isSame(found, manifest)) return { source: { name, key }, manifest: undefined };
  }
}

function isSame(found: KubeObject, wanted: KubeObject): boolean {
  const [present, values] = [found, wanted].map((secret) =>
    tryParseJson(Buffer.from(textAt(secret, `data.${key}`) ?? "", "base64").toString()),
  );
  const isForSame = annotationOf(found, parametersForKey) === annotationOf(wanted, parametersForKey);
  return isForSame && !isTerminating(found) && isEqual(present, values);
}

export async function createParameterSecret(
  { cluster, reporter }: Session,
  manifest: KubeObject,
  dryRun: DryRun | undefined,
): Promise<void> {
  try {
    if (dryRun !== "client")
      await cluster.create(coreKinds.secret, manifest, { dryRun: dryRun === "server" });
  } catch (error) {
    if (!mayHaveLanded(error) && !isStatusError(error, "already-exists")) throw error;
    const found = await unlessForbidden(cluster.get(refOf(coreKinds.secret, manifest)), undefined);
    if (found === undefined || !isSame(found, manifest)) throw error;
  }
  reporter.notice(`secret/${nameOf(manifest)} created${dryRunSuffix(dryRun)}`, [
    {
      say: "It holds the secret parameters. Keep it while the service exists; deleting the instance leaves it.",
    },
  ]);
}
