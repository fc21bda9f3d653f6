import type { Cause } from "../operators/interface/diagnosis.ts";
import type { CachedReader } from "../operators/interface/reader.ts";
import { isUnsupported } from "../operators/interface/unsupported.ts";
import type { Resource } from "../operators/operator.ts";
import { missingGeneratedSecret } from "../operators/shared/missing-secret.ts";
import { retryAdvice } from "../operators/shared/naming.ts";

export async function missingOwnSecret(resource: Resource, reader: CachedReader): Promise<Cause | undefined> {
  const { facts, status, retrying } = resource.operator;
  if (status(resource).phase !== "ready") return undefined;
  const own = isUnsupported(retrying) ? [] : retrying.restoreSecret?.(resource);
  const advice = own ?? [retryAdvice(resource, "Have the operator write it again:")];
  return missingGeneratedSecret(resource, facts(resource).secretName, reader, advice);
}
