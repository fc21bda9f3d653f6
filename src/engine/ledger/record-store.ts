import type { ParsedRecord } from "./format.ts";
import type { LedgerRecord } from "./record.ts";

/** A record as one store holds it, readable or not. */
export type StoredRecord = ParsedRecord & {
  origin: "ConfigMap" | "file" | "submission";
  /** Where a person finds it. */
  place: string;
  /** What `forget orphan` calls it when it is damaged. */
  name: string;
  /** The UID that it is filed under. */
  uid: string;
  /** Changes with every write, as a resourceVersion does. */
  version: string;
};

/** A place that keeps records. A write that loses a race returns undefined, and changes nothing. */
export interface RecordStore {
  readonly place: string;
  all(): Promise<StoredRecord[]>;
  read(uid: string): Promise<StoredRecord | undefined>;
  add(record: LedgerRecord): Promise<StoredRecord | undefined>;
  replace(old: StoredRecord, record: LedgerRecord): Promise<StoredRecord | undefined>;
  /** False, and nothing is removed, if it has changed since. */
  remove(stored: StoredRecord): Promise<boolean>;
  /** Takes a record out of `all`, and keeps its text. */
  setAside(stored: StoredRecord): Promise<void>;
}
