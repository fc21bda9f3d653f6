// Credentials may have been in more Secrets than their binding names today, and workloads may have them from any.

import { distinctBy } from "../base/group-by.ts";
import type { ObjectRef } from "../k8s/objects.ts";
import { type HolderIndex, type ServiceRef, serviceOf } from "./holders.ts";
import { asLostService, type Orphan } from "./ledger/orphans.ts";
import { secretOf } from "./relatives.ts";

/** By every record of the service. Closed ones count, since a move leaves a Secret that is in use behind. */
export async function recordedSecretsOf(index: HolderIndex, service: ServiceRef): Promise<ObjectRef[]> {
  const records = await index.recordsOf(service);
  const secrets = records.flatMap((record) => secretsIn({ record, source: service }));
  return distinctBy(secrets, ({ namespace, name }) => `${namespace}/${name}`);
}

export async function secretsHolding(index: HolderIndex, orphan: Orphan): Promise<ObjectRef[]> {
  const service = serviceOf(orphan);
  return service ? recordedSecretsOf(index, service) : secretsIn(orphan);
}

function secretsIn({ record, source }: Omit<Orphan, "presence">): ObjectRef[] {
  const secret = source && secretOf({ ...source, object: record.manifest });
  if (!source || !secret) return [];
  const name = source.operator.holding.formerSecretOf?.(asLostService(record, source));
  return name === undefined ? [secret] : [secret, { ...secret, name }];
}
