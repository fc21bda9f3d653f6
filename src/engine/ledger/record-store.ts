import type { Reading } from "./format.ts";
import type { LedgerRecord } from "./record.ts";

/** One stored copy of a record, readable or not. */
export type StoredRecord = Reading & {
  origin: "ConfigMap" | "file" | "submission";
  /** Where a person finds it. */
  place: string;
  /** What `forget orphan` calls it when it is damaged. */
  name: string;
  /** The UID that it is filed under. */
  uid: string;
  /** Tells this state of the copy from any later one. */
  stamp: string;
};

/** A place that keeps records. A write that loses a race returns undefined, and changes nothing. */
export interface RecordStore {
  readonly place: string;
  all(): Promise<StoredRecord[]>;
  read(uid: string): Promise<StoredRecord | undefined>;
  add(record: LedgerRecord): Promise<StoredRecord | undefined>;
  replace(old: StoredRecord, record: LedgerRecord): Promise<StoredRecord | undefined>;
  /** False, and nothing is removed, if the copy has changed since. */
  remove(copy: StoredRecord): Promise<boolean>;
  /** Takes a copy out of `all`, and keeps its text. */
  setAside(copy: StoredRecord): Promise<void>;
}
