// The ledger's half of the report. The live objects are listed already, so none is looked for again.

import { groupBy } from "../../base/group-by.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { type HolderIndex, keyOfHolder, keyOfService, primaryOrphanOf } from "../../engine/holders.ts";
import { nameOfOrphan } from "../../engine/ledger/orphan-names.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import type { LedgerRecord } from "../../engine/ledger/record.ts";
import { secretOf } from "../../engine/relatives.ts";
import type { ObjectRef } from "../../k8s/objects.ts";

export interface OrphanedInstance extends Orphan {
  /** As the command line takes it. */
  name: string;
  service: string;
}

export interface Recorded {
  /** Each service once, and none that is live. */
  orphans: OrphanedInstance[];
  /** By service. Abandoning may have kept them, and they may still be in use. */
  secrets: Map<string, ObjectRef[]>;
}

/** `lost` are the open records whose objects were not listed. */
export async function recordedServices(
  index: HolderIndex,
  lost: LedgerRecord[],
  liveServices: Set<string>,
): Promise<Recorded> {
  const all = lost.map((record): Orphan => ({ record, source: index.sourceOf(record), presence: "gone" }));
  const parts = new Set(lost.flatMap((record) => record.parts ?? []));
  const instances = all.filter(
    ({ source, record }) => (source?.kind.role ?? "instance") === "instance" && !parts.has(record.uid),
  );
  const services = [...groupBy(instances, keyOfHolder)].filter(([service]) => !liveServices.has(service));
  const orphans = await inParallel(services, async ([service, records]) => {
    const orphan = primaryOrphanOf(records) ?? records[0];
    return { ...orphan, service, name: await nameOfOrphan(index, orphan) };
  });

  const secrets = new Map<string, ObjectRef[]>();
  for (const orphan of all) {
    const { record, source } = orphan;
    const secret = source && secretOf({ ...source, object: record.manifest });
    if (secret === undefined) continue;
    const instance = await index.instanceOf(record);
    const service = instance ? keyOfService(instance) : keyOfHolder(orphan);
    secrets.set(service, [...(secrets.get(service) ?? []), secret]);
  }
  return { orphans, secrets };
}
