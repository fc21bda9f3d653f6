// What an orphan is called on the command line: `db`, `binding/db` or `db@1a2b3c4d`, each also after `orphan/`.

import { inNamespace, svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { type HolderIndex, isOrphan, isSameService, principalOf } from "../holders.ts";
import { NotFound } from "../locate.ts";
import type { Orphan } from "./orphans.ts";
import { type LedgerRecord, labelOfRecord } from "./record.ts";

const shortestUidPrefix = 8;

export function answersTo(record: LedgerRecord, given: string): boolean {
  const word = given.replace(/^orphans?\//, "");
  const { uid, object } = record;
  const isUidPrefix = (text: string): boolean => text.length >= shortestUidPrefix && uid.startsWith(text);
  const [name, prefix] = word.split("@");
  if (word === object.name || word === labelOfRecord(record) || isUidPrefix(word)) return true;
  return prefix !== undefined && name === object.name && isUidPrefix(prefix);
}

/** The shortest name that means this orphan alone in its namespace. */
export async function nameOfOrphan(index: HolderIndex, orphan: Orphan): Promise<string> {
  const { record } = orphan;
  const { name, noun, kind } = record.object;
  const namesakes = (await index.recordsNamed(record.object)).filter(({ uid }) => uid !== record.uid);
  const rivals = (await index.withPresence(namesakes.filter(({ closed }) => !closed))).filter(
    (other) => isOrphan(other) && !isSameService(other, orphan),
  );
  if (rivals.some((other) => other.record.object.noun === noun))
    return `${name}@${record.uid.slice(0, shortestUidPrefix)}`;
  // A binding keeps its longer name once its instance's record is closed, so that a script can run twice.
  const isShared = isInstance(orphan)
    ? rivals.some(isInstance)
    : namesakes.some(({ object }) => object.kind !== kind);
  return isShared ? labelOfRecord(record) : name;
}

/** `db -n shop`, as the words of a printed command. */
export async function argumentsForOrphan(index: HolderIndex, orphan: Orphan): Promise<string[]> {
  return [await nameOfOrphan(index, orphan), ...inNamespace(orphan.record.object.namespace)];
}

function isInstance({ source }: Orphan): boolean {
  return source?.kind.role === "instance";
}

export interface OrphanQuery {
  name: string;
  /** Where the object lived. A record's whole ID is found from anywhere. */
  namespace: string;
  operator?: string;
  /** Which states of the object will do; by default gone and unknown. */
  presences?: Orphan["presence"][];
}

export async function requireOrphan(index: HolderIndex, query: OrphanQuery): Promise<Orphan> {
  const { name, namespace, operator, presences = ["gone", "unknown"] } = query;
  const open = (await index.scan()).records.filter(
    (record) => !record.closed && record.operator === (operator ?? record.operator),
  );
  const isHere = (record: LedgerRecord): boolean => (record.object.namespace ?? namespace) === namespace;
  const matching = open.filter((record) => answersTo(record, name));
  const named = await index.withPresence(
    matching.filter((record) => isHere(record) || name.replace(/^orphans?\//, "") === record.uid),
  );
  const eligible = named.filter(({ presence }) => presences.includes(presence));
  const candidates = preferring(preferring(eligible, isOrphan), isInstance);
  const [first] = candidates;
  if (first && candidates.every((other) => isSameService(other, first)))
    return principalOf(candidates) ?? first;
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

function preferring(orphans: Orphan[], isPreferred: (orphan: Orphan) => boolean): Orphan[] {
  return orphans.some(isPreferred) ? orphans.filter(isPreferred) : orphans;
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

function whyNoOrphan({ presence, record }: Orphan): string {
  if (presence === "present") return "its object still exists, so it is no orphan";
  if (presence === "other-cluster") return `it belongs to another cluster, ${record.cluster.server}`;
  return presence === "unknown" ? "you may not read whether its object still exists" : "its object is gone";
}
