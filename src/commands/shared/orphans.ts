import { createHolderIndex, type HolderIndex } from "../../engine/holders.ts";
import type { Ledger } from "../../engine/ledger/ledger.ts";
import { type OrphanQuery, requireOrphan } from "../../engine/ledger/orphan-names.ts";
import type { OrphanedService } from "../../engine/ledger/orphan-services.ts";
import type { Orphan } from "../../engine/ledger/orphans.ts";
import { nameOf, namespaceOf } from "../../k8s/objects.ts";
import { operators } from "../../operators/registry.ts";
import type { Session } from "../../operators/session.ts";
import type { Context } from "../cli/context.ts";
import { ledgerFor } from "./ledger.ts";

/** One reading of the ledger, for a command that is about orphans. */
export interface OrphanLookup {
  session: Session;
  ledger: Ledger;
  index: HolderIndex;
  require(name: string, query?: Partial<OrphanQuery>): Promise<Orphan>;
}

export async function orphanLookup(context: Context): Promise<OrphanLookup> {
  const [session, ledger] = await Promise.all([context.session(), ledgerFor(context)]);
  const index = createHolderIndex(session, { scan: () => ledger.scan({ warn: true }) }, operators);
  const defaults = { namespace: session.cluster.namespace, operator: context.globals().operator };
  return {
    session,
    ledger,
    index,
    require: (name, query) => requireOrphan(index, { name, ...defaults, ...query }),
  };
}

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
