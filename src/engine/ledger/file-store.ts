import {
  closeSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { platform } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { readTextFile } from "../../base/text-file.ts";
import { largestRecord, readRecord, writeRecord } from "./format.ts";
import type { LedgerRecord } from "./record.ts";
import type { RecordStore, StoredRecord } from "./record-store.ts";

export interface FileStore extends RecordStore {
  /** Forces a record onto the disk. It is slow, so it is for one that is stored nowhere else. */
  flush(stored: StoredRecord): void;
}

/** One private file for each record. A file appears whole or not at all, whenever the run is killed. */
export function fileStore(directory: string): FileStore {
  const pathFor = (uid: string): string => join(directory, `${uid}.json`);
  const whereIs = (uid: string): Pick<StoredRecord, "origin" | "place" | "name" | "uid"> => ({
    origin: "file",
    place: pathFor(uid),
    name: `${uid}.json`,
    uid,
  });

  const read = async (uid: string): Promise<StoredRecord | undefined> => {
    const place = pathFor(uid);
    if (!existsSync(place)) return undefined;
    try {
      const text = await readTextFile(place, { what: "ledger record", limit: largestRecord });
      return { ...readRecord(text), ...whereIs(uid), version: text };
    } catch (error) {
      return { problem: messageOf(error), ...whereIs(uid), version: "" };
    }
  };

  const write = (record: LedgerRecord): StoredRecord => {
    const place = pathFor(record.uid);
    const text = writeRecord(record);
    const draft = `${place}.${Math.random().toString(36).slice(2)}.tmp`;
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    writeFileSync(draft, text, { mode: 0o600, flag: "wx" });
    renameSync(draft, place);
    return { record, ...whereIs(record.uid), version: text };
  };

  const isCurrent = async (stored: StoredRecord): Promise<boolean> =>
    (await read(stored.uid))?.version === stored.version;

  return {
    place: directory,
    read,
    all: async () => {
      const names = existsSync(directory)
        ? readdirSync(directory).filter((name) => name.endsWith(".json"))
        : [];
      const storedRecords = await inParallel(names, (name) => read(name.slice(0, -".json".length)));
      return storedRecords.filter((stored) => stored !== undefined);
    },
    add: async (record) => (existsSync(pathFor(record.uid)) ? undefined : write(record)),
    replace: async (old, record) => ((await isCurrent(old)) ? write(record) : undefined),
    remove: async (stored) => {
      if (!(await isCurrent(stored))) return false;
      rmSync(stored.place, { force: true });
      return true;
    },
    setAside: async ({ place }) => renameSync(place, `${place}.forgotten`),
    flush: (stored) => {
      // Windows flushes only what is open for writing, which a directory cannot be.
      flushToDisk(stored.place, "r+");
      if (platform() !== "win32") flushToDisk(directory, "r");
    },
  };
}

function flushToDisk(path: string, flags: string): void {
  const descriptor = openSync(path, flags);
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
