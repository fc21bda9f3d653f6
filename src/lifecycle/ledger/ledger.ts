import { svcat } from "../../base/advice.ts";
import { Failure, messageOf } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { mayHaveLanded, unlessForbidden } from "../../k8s/errors.ts";
import type { Session } from "../../operators/session.ts";
import { clusterShelf } from "./cluster-shelf.ts";
import { fileShelf } from "./file-shelf.ts";
import { isPlainUid, type LedgerRecord, labelOfRecord, later, reopened } from "./record.ts";
import type { Copy, Shelf } from "./shelf.ts";

export const defaultLedgerNamespace = "svcat-ledger";

export interface Receipt {
  record: LedgerRecord;
  /** Takes back a record that this run added, when nothing came of it. False if it stays, as another's. */
  withdraw(): Promise<boolean>;
}

export interface Ledger {
  /** Resolves once at least one copy is stored. Opening twice keeps the first who, when and why. */
  open(record: LedgerRecord): Promise<Receipt>;
  /** `how` is a word such as "adopted". False when that UID had no open record. */
  close(uid: string, how: string): Promise<boolean>;
  /** The latest of each record, closed ones and other clusters' included. Unreadable ones are reported. */
  read(): Promise<LedgerRecord[]>;
  /** The same records with no warning. `unread` completes "you may not read …", and is empty when that is all. */
  scan(): Promise<{ records: LedgerRecord[]; unread: string[] }>;
}

/** What a copy should become; undefined leaves it as it is. */
type Revise = (stored: LedgerRecord | undefined) => LedgerRecord | undefined;

interface Stored {
  copy: Copy;
  record: LedgerRecord;
  added: boolean;
}

const mostAttempts = 6;

export function createLedger(session: Session, places: { namespace: string; directory: string }): Ledger {
  const { cluster, clock, reporter } = session;
  const shared = clusterShelf(cluster, places.namespace);
  const local = fileShelf(places.directory);

  /** `blind` tries to add before it looks, which saves bulk work a request for each record. */
  const store = async (
    shelf: Shelf,
    uid: string,
    revise: Revise,
    blind = false,
  ): Promise<Stored | undefined> => {
    for (let tries = 1; ; tries++) {
      try {
        const old = blind && tries === 1 ? undefined : await shelf.read(uid);
        if (old && "problem" in old)
          throw new Failure(`${old.place} is left as it is, because ${old.problem}`);
        const record = revise(old?.record);
        if (record === undefined) return old && { copy: old, record: old.record, added: false };
        const copy = await (old ? shelf.replace(old, record) : shelf.add(record));
        if (copy) return { copy, record, added: old === undefined };
        if (tries >= mostAttempts) throw new Failure(`the record in ${shelf.place} keeps changing`);
      } catch (error) {
        if (!mayHaveLanded(error) || tries >= mostAttempts) throw error;
        await clock.sleep(50 * tries, session.signal);
      }
    }
  };

  const open: Ledger["open"] = async (fresh) => {
    if (!isPlainUid(fresh.uid))
      throw new Failure(`${labelOfRecord(fresh)} has no usable UID to file its record under`);
    const known = await local.read(fresh.uid);
    const ownCopy = known && "record" in known ? known.record : undefined;
    // Even an unchanged record gets a new revision, so that whoever added it can no longer withdraw it.
    const reopen: Revise = (stored = ownCopy) => ({
      ...(stored ? reopened(stored, fresh) : fresh),
      revision: Math.max(ownCopy?.revision ?? 0, stored?.revision ?? 0) + 1,
    });
    const inCluster = await attempt(() => store(shared, fresh.uid, reopen, true));
    const sharedCopy = "value" in inCluster ? inCluster.value : undefined;
    const onDisk = await attempt(async () => {
      const stored = await store(local, fresh.uid, sharedCopy ? () => sharedCopy.record : reopen);
      if (stored && !sharedCopy) local.flush(stored.copy);
      return stored;
    });
    const localCopy = "value" in onDisk ? onDisk.value : undefined;

    const record = (sharedCopy ?? localCopy)?.record;
    const problems = [inCluster, onDisk].flatMap((outcome) =>
      "error" in outcome ? [messageOf(outcome.error)] : [],
    );
    if (record === undefined) {
      throw new Failure(
        `${labelOfRecord(fresh)} was not let go, because its record could not be stored anywhere`,
        {
          details: problems,
          advice: [
            {
              say: "Name a namespace that you may write with --ledger-namespace, or set XDG_STATE_HOME to a writable directory.",
            },
          ],
        },
      );
    }
    if (!sharedCopy) {
      reporter.warn(
        `recorded only on this machine, in ${local.place}, where other admins will not see it: ${problems[0]}`,
        [{ say: "The rights that the ledger needs are in:", run: svcat("manifests", "rbac") }],
      );
    }
    if (!localCopy) reporter.warn(`recorded in ${shared.place}, but no copy could be kept in ${local.place}`);

    const withdraw = async (): Promise<boolean> => {
      const takeBack = async (shelf: Shelf, stored: Stored | undefined): Promise<boolean> => {
        const outcome = await attempt(
          async () => stored === undefined || (stored.added && shelf.remove(stored.copy)),
        );
        return "value" in outcome && outcome.value;
      };
      return (await takeBack(shared, sharedCopy)) && takeBack(local, localCopy);
    };
    return { record, withdraw };
  };

  const close: Ledger["close"] = async (uid, how) => {
    if (!isPlainUid(uid)) return false;
    const copies = await Promise.all([unlessForbidden(shared.read(uid), undefined), local.read(uid)]);
    const [inCluster, onDisk] = copies.map((copy) => (copy && "record" in copy ? copy.record : undefined));
    const current = inCluster && onDisk ? later(inCluster, onDisk) : (inCluster ?? onDisk);
    if (current === undefined) return false;
    const closed: LedgerRecord = current.closed
      ? current
      : {
          ...current,
          revision: current.revision + 1,
          closed: { at: new Date(clock.now()).toISOString(), by: await cluster.whoAmI(), how },
        };
    const closeIfOpen: Revise = (stored) =>
      stored && !stored.closed
        ? { ...closed, revision: Math.max(closed.revision, stored.revision + 1) }
        : undefined;
    // The shared copy goes first: were only the local one closed, this user alone would stop seeing the orphan.
    if (inCluster) await store(shared, uid, closeIfOpen);
    if (onDisk) await store(local, uid, closeIfOpen);
    return current.closed === undefined;
  };

  const load = async (warn: (line: string) => void): ReturnType<Ledger["scan"]> => {
    const [inCluster, onDisk] = await Promise.all([
      unlessForbidden(shared.all(), undefined),
      attempt(() => local.all()),
    ]);
    if (inCluster === undefined) {
      warn(`you may not read the ledger in ${shared.place}, so only this machine's records are shown`);
    }
    if ("error" in onDisk) warn(`cannot read this machine's records: ${messageOf(onDisk.error)}`);
    const records = new Map<string, LedgerRecord>();
    for (const copy of [...(inCluster ?? []), ...("value" in onDisk ? onDisk.value : [])]) {
      if ("problem" in copy) warn(`skipped ${copy.place}: ${copy.problem}`);
      else if (copy.uid !== copy.record.uid)
        warn(`skipped ${copy.place}: it must be named after its field "uid", ${copy.record.uid}`);
      else records.set(copy.record.uid, later(records.get(copy.record.uid) ?? copy.record, copy.record));
    }
    return {
      records: [...records.values()].sort((one, other) => one.at.localeCompare(other.at)),
      unread: inCluster === undefined ? [`the ledger in ${shared.place}`] : [],
    };
  };

  return {
    open,
    close,
    read: async () => (await load((line) => reporter.warn(line))).records,
    scan: () => load(() => {}),
  };
}
