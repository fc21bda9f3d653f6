import { type Consumers, findConsumers, type Workload } from "../../engine/consumers.ts";
import { partsOf, secretOf } from "../../engine/relatives.ts";
import type { Session } from "../../engine/session.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Resource } from "../../operators/operator.ts";

export interface UsedBy extends Pick<Consumers, "unchecked"> {
  workloads: (Workload & { secret: string })[];
}

/** Through its own Secret, its bindings' and its parts'. Undefined where there is no such Secret. */
export async function usedBy(
  session: Session,
  resource: Resource,
  dependents: Resource[] | undefined,
  reader: CachedReader,
): Promise<UsedBy | undefined> {
  const bindings = dependents?.filter(({ kind }) => kind.role === "binding") ?? [];
  const parts = await partsOf(resource, reader);
  const secrets = [resource, ...bindings, ...parts].flatMap((owner) => secretOf(owner) ?? []);
  if (secrets.length === 0) return undefined;
  const consumersOf = await findConsumers(session, secrets);
  return {
    workloads: secrets.flatMap((ref) =>
      consumersOf(ref).workloads.map((one) => ({ ...one, secret: ref.name })),
    ),
    unchecked: [...new Set(secrets.flatMap((ref) => consumersOf(ref).unchecked))],
  };
}
