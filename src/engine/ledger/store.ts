import { Failure } from "../../base/errors.ts";
import { mayHaveLanded } from "../../k8s/errors.ts";
import type { Session } from "../session.ts";
import type { LedgerRecord } from "./record.ts";
import type { RecordStore, StoredRecord } from "./record-store.ts";

/** What a copy should become; undefined leaves it as it is. */
export type Revise = (stored: LedgerRecord | undefined) => LedgerRecord | undefined;

export interface Stored {
  copy: StoredRecord;
  record: LedgerRecord;
  added: boolean;
}

const mostAttempts = 6;

/** `work` answers undefined when it lost a race, and is then run again, as after a lost answer. */
export async function repeating<T>(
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

/** `blind` tries to add before it looks, which saves bulk work a request for each record. */
export async function store(
  session: Session,
  shelf: RecordStore,
  uid: string,
  revise: Revise,
  blind = false,
): Promise<Stored | undefined> {
  const { stored } = await repeating<{ stored?: Stored }>(session, shelf.place, async (tries) => {
    const old = blind && tries === 1 ? undefined : await shelf.read(uid);
    if (old && "problem" in old) throw new Failure(`${old.place} is left as it is, because ${old.problem}`);
    const record = revise(old?.record);
    if (record === undefined) return { stored: old && { copy: old, record: old.record, added: false } };
    const copy = await (old ? shelf.replace(old, record) : shelf.add(record));
    return copy && { stored: { copy, record, added: old === undefined } };
  });
  return stored;
}
