import type { OrphanedService } from "../../engine/ledger/orphan-names.ts";
import { nameOf, namespaceOf } from "../../k8s/objects.ts";

/** The record, with what is known of its object and of the service's other holders. */
export function orphanAsData({ record, presence, others }: OrphanedService): object {
  const otherHolders = [
    ...others.objects.map(({ kind, object }) => ({
      kind: kind.kind,
      namespace: namespaceOf(object),
      name: nameOf(object),
    })),
    ...others.orphans.map(({ record: { object, uid } }) => ({
      kind: object.kind,
      namespace: object.namespace,
      name: object.name,
      record: uid,
    })),
  ];
  return { ...record, presence, ...(otherHolders.length > 0 && { otherHolders }) };
}
