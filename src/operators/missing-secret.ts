import { coreKinds, namespaceOf } from "../k8s/objects.ts";
import type { CachedReader } from "./cached-reader.ts";
import { retryAdvice } from "./naming.ts";
import { type Cause, isUnsupported, type Resource } from "./operator.ts";

/** An object stays ready when its Secret is deleted, and on some operators when it could not be written. */
export async function missingOwnSecret(resource: Resource, reader: CachedReader): Promise<Cause | undefined> {
  const { operator, object } = resource;
  const name = operator.facts(resource).secretName;
  if (name === undefined || operator.status(resource).phase !== "ready") return undefined;
  if (await reader.find({ kind: coreKinds.secret, namespace: namespaceOf(object), name })) return undefined;
  const own = isUnsupported(operator.retrying) ? [] : operator.retrying.restoreSecret?.(resource);
  return {
    code: "secret-missing",
    summary: `its Secret "${name}" does not exist, so pods that need it cannot start`,
    advice: own ?? [retryAdvice(resource, "Have the operator write it again:")],
  };
}
