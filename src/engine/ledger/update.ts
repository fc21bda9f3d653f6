import { Failure } from "../../base/errors.ts";
import { mayHaveLanded } from "../../k8s/errors.ts";
import type { Session } from "../session.ts";
import type { LedgerRecord } from "./record.ts";
import type { RecordStore, StoredRecord } from "./record-store.ts";

/** What a stored record should become; undefined leaves it as it is. */
export type Revise = (stored: LedgerRecord | undefined) => LedgerRecord | undefined;

export interface Updated {
  stored: StoredRecord;
  record: LedgerRecord;
  added: boolean;
}

const mostAttempts = 6;

/** `work` answers undefined when it lost a race, and is then run again, as after a lost answer. */
export async function retryOnConflict<T>(
  { clock, signal }: Session,
  place: string,
  work: (tries: number) => Promise<T | undefined>,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      const result = await work(tries);
      if (result !== undefined) return result;
      if (tries >= mostAttempts) throw new Failure(`the record in ${place} keeps changing`);
    } catch (error) {
      if (!mayHaveLanded(error) || tries >= mostAttempts) throw error;
      await clock.sleep(50 * tries, signal);
    }
  }
}

/** `expectsNew` tries to add before it looks, which saves bulk work a request for each record. */
export async function updateRecord(
  session: Session,
  store: RecordStore,
  uid: string,
  revise: Revise,
  expectsNew = false,
): Promise<Updated | undefined> {
  const { updated } = await retryOnConflict<{ updated?: Updated }>(session, store.place, async (tries) => {
    const old = expectsNew && tries === 1 ? undefined : await store.read(uid);
    if (old && "problem" in old) throw new Failure(`${old.place} is left as it is, because ${old.problem}`);
    const record = revise(old?.record);
    if (record === undefined) return { updated: old && { stored: old, record: old.record, added: false } };
    const stored = await (old ? store.replace(old, record) : store.add(record));
    return stored && { updated: { stored, record, added: old === undefined } };
  });
  return updated;
}
