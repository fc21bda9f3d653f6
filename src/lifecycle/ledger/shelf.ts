import type { Reading } from "./format.ts";
import type { LedgerRecord } from "./record.ts";

/** One stored copy of a record, readable or not. */
export type Copy = Reading & {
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
export interface Shelf {
  readonly place: string;
  all(): Promise<Copy[]>;
  read(uid: string): Promise<Copy | undefined>;
  add(record: LedgerRecord): Promise<Copy | undefined>;
  replace(old: Copy, record: LedgerRecord): Promise<Copy | undefined>;
  /** False, and nothing is removed, if the copy has changed since. */
  remove(copy: Copy): Promise<boolean>;
  /** Takes a copy out of `all`, and keeps its text. */
  setAside(copy: Copy): Promise<void>;
}
