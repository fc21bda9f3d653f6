// What an orphan is called on the command line: `db`, `binding/db` or `db@1a2b3c4d`, each also after `orphan/`.

import { inNamespace } from "../../base/advice.ts";
import type { Operator } from "../../operators/operator.ts";
import { activeHolders, type HolderIndex, type Holders, isOrphan, isSameService } from "../holders.ts";
import { fixedNounFor } from "../kind-names.ts";
import type { Orphan } from "./orphans.ts";
import { type LedgerRecord, labelOfRecord } from "./record.ts";

const shortestUidPrefix = 8;

export function withoutOrphanPrefix(name: string): string {
  return name.replace(/^orphans?\//, "");
}

export function answersTo(record: LedgerRecord, given: string, operators: Operator[]): boolean {
  const word = withoutOrphanPrefix(given);
  const { uid, object } = record;
  const isUidPrefix = (text: string): boolean => text.length >= shortestUidPrefix && uid.startsWith(text);
  const [name, prefix] = word.split("@");
  if (word === object.name || word === labelOfRecord(record) || isUidPrefix(word)) return true;
  // `queue.sqs/jobs` will do for `queue.sqs.services.k8s.aws/jobs`. `queue/jobs` will not: that is a fixed kind's.
  const kind = word.slice(0, Math.max(word.indexOf("/"), 0)).toLowerCase();
  if (word.slice(kind.length) === `/${object.name}` && object.noun.startsWith(`${kind}.`))
    return !fixedNounFor(operators, kind);
  return prefix !== undefined && name === object.name && isUidPrefix(prefix);
}

/** The shortest name that means this orphan alone in its namespace. */
export async function nameOfOrphan(index: HolderIndex, orphan: Orphan): Promise<string> {
  const { record } = orphan;
  const { name, noun, kind } = record.object;
  const namesakes = (await index.recordsNamed(record.object)).filter(({ uid }) => uid !== record.uid);
  const others = (await index.withPresence(namesakes.filter(({ closed }) => !closed))).filter(
    (other) => isOrphan(other) && !isSameService(other, orphan),
  );
  if (others.some((other) => other.record.object.noun === noun))
    return `${name}@${record.uid.slice(0, shortestUidPrefix)}`;
  // A binding keeps its longer name once its instance's record is closed, so that a script can run twice.
  const isShared = isInstance(orphan)
    ? others.some(isInstance)
    : namesakes.some(({ object }) => object.kind !== kind);
  return isShared ? labelOfRecord(record) : name;
}

/** `db -n shop`, as the words of a printed command. */
export async function argumentsForOrphan(index: HolderIndex, orphan: Orphan): Promise<string[]> {
  return [await nameOfOrphan(index, orphan), ...inNamespace(orphan.record.object.namespace)];
}

export function isInstance({ source }: Orphan): boolean {
  return source?.kind.role === "instance";
}

/** One orphaned service, under the record that speaks for it. */
export interface OrphanedService extends Orphan {
  /** As the command line takes it. */
  name: string;
  others: Holders;
}

export async function orphanedService(index: HolderIndex, orphan: Orphan): Promise<OrphanedService> {
  const [name, others] = await Promise.all([nameOfOrphan(index, orphan), index.othersOf(orphan)]);
  return { ...orphan, name, others: activeHolders(others) };
}
