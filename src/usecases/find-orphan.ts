import { svcat } from "../base/advice.ts";
import { Failure } from "../base/errors.ts";
import { preferring } from "../base/preferring.ts";
import { didYouMean } from "../base/suggest.ts";
import {
  createHolderIndex,
  type HolderIndex,
  isOrphan,
  isSameService,
  primaryOrphanOf,
} from "../engine/holders.ts";
import { clusterIdOf } from "../engine/ledger/draft.ts";
import { answersTo, isInstance, nameOfOrphan, withoutOrphanPrefix } from "../engine/ledger/orphan-names.ts";
import type { Orphan } from "../engine/ledger/orphans.ts";
import { isFromNamespace, isSameCluster, type LedgerRecord, labelOfRecord } from "../engine/ledger/record.ts";
import { NotFound } from "../engine/locate.ts";
import type { UseCaseContext } from "./context.ts";

/** One reading of the ledger, which warns of whatever it has to skip. */
export function readLedger(context: UseCaseContext): HolderIndex {
  return createHolderIndex(
    context,
    { scan: () => context.ledger.scan({ warn: true }) },
    context.allOperators,
  );
}

/** Unless the user chose an operator, the records of one that this release does not know count too. */
export function isOfChosenOperator(
  { operators, allOperators }: UseCaseContext,
  record: LedgerRecord,
): boolean {
  return operators.length === allOperators.length || operators.some(({ id }) => id === record.operator);
}

/** This cluster's records of the chosen operators, closed ones included. An undefined namespace means all. */
export async function recordsFrom(
  context: UseCaseContext,
  index: HolderIndex,
  namespace: string | undefined,
): Promise<LedgerRecord[]> {
  const records = (await index.scan()).records.filter(
    (record) => isOfChosenOperator(context, record) && isFromNamespace(record, namespace),
  );
  if (records.length === 0) return [];
  const here = { server: context.cluster.server, id: await clusterIdOf(context) };
  return records.filter(({ cluster }) => isSameCluster(cluster, here));
}

interface OrphanQuery {
  /** Where the object lived. A record's whole ID is found from anywhere. */
  namespace?: string;
  /** Which states of the object will do. */
  presences?: Orphan["presence"][];
}

export async function requireOrphan(
  context: UseCaseContext,
  index: HolderIndex,
  name: string,
  { namespace = context.cluster.namespace, presences = ["gone", "unknown"] }: OrphanQuery = {},
): Promise<Orphan> {
  const open = (await index.scan()).records.filter(
    (record) => !record.closed && isOfChosenOperator(context, record),
  );
  const isHere = (record: LedgerRecord): boolean => isFromNamespace(record, namespace);
  const matching = open.filter((record) => answersTo(record, name, context.allOperators));
  const named = await index.withPresence(
    matching.filter((record) => isHere(record) || withoutOrphanPrefix(name) === record.uid),
  );
  const eligible = named.filter(({ presence }) => presences.includes(presence));
  const candidates = preferring(eligible, isOrphan, isInstance);
  const [first] = candidates;
  if (first && candidates.every((other) => isSameService(other, first)))
    return primaryOrphanOf(candidates) ?? first;
  if (first) throw await ambiguous(index, name, candidates);
  const [other] = named;
  if (other) throw new Failure(`${labelOfRecord(other.record)} has a record, but ${whyNoOrphan(other)}`);

  const homes = [...new Set(matching.map(({ object }) => object.namespace))];
  const near = didYouMean(
    name,
    open.filter(isHere).map(({ object }) => object.name),
  );
  const say = homes.length > 0 ? "Another namespace has one. See what there is:" : "See what there is:";
  throw new NotFound(`orphan "${name}" not found in namespace "${namespace}"`, {
    advice: near.length > 0 && homes.length === 0 ? near : [{ say, run: svcat("get", "orphans", "-A") }],
  });
}

async function ambiguous(index: HolderIndex, name: string, orphans: Orphan[]): Promise<Failure> {
  const lineOf = async (orphan: Orphan): Promise<string> => {
    const { uid, action, at, by, cluster } = orphan.record;
    const word = isOrphan(orphan) ? await nameOfOrphan(index, orphan) : uid;
    return `${word}  ${action} at ${at} by ${by} on ${cluster.server}, record ${uid}`;
  };
  return new Failure(`"${name}" is the name of ${orphans.length} orphans`, {
    details: await Promise.all(orphans.map(lineOf)),
    advice: [{ say: "Give one of these names instead." }],
  });
}

export function whyNoOrphan({ presence, record }: Orphan): string {
  if (presence === "present") return "its object still exists, so it is no orphan";
  if (presence === "other-cluster") return `it belongs to another cluster, ${record.cluster.server}`;
  return presence === "unknown" ? "you may not read whether its object still exists" : "its object is gone";
}
