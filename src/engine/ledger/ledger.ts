import { svcat } from "../../base/advice.ts";
import { Failure, messageOf } from "../../base/errors.ts";
import { attempt } from "../../base/in-parallel.ts";
import { excerpt } from "../../base/words.ts";
import { isStatusError, unlessForbidden } from "../../k8s/errors.ts";
import type { Kind } from "../../k8s/objects.ts";
import type { Session } from "../session.ts";
import { configMapStore } from "./config-map-store.ts";
import { fileStore } from "./file-store.ts";
import { isPlainUid, whyUnreadable } from "./format.ts";
import type { DamagedRecord, Merged } from "./merge.ts";
import { type LedgerRecord, labelOfRecord, later, reopened } from "./record.ts";
import type { RecordStore } from "./record-store.ts";
import { type Scan, scanLedger } from "./scan.ts";
import { type Submission, submissionsIn } from "./submissions.ts";
import { type Revise, retryOnConflict, type Updated, updateRecord } from "./update.ts";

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
  /** The record that another run has opened for this UID since this run's first scan. Submissions are not seen. */
  openedMeanwhile(uid: string): Promise<LedgerRecord | undefined>;
  /** The records of a scan that warns. */
  read(): Promise<LedgerRecord[]>;
  /** With `warn`, whatever is skipped or may not be read is reported. */
  scan(options?: { warn?: boolean }): Promise<Scan>;
  /** Stops a damaged record from being reported. A file or ConfigMap keeps its text. */
  setAside(stored: DamagedRecord): Promise<void>;
}

export interface LedgerOptions {
  namespace: string;
  directory: string;
  /** A record of one of these is damaged if it has a namespace and should not, or the reverse. */
  kinds: Kind[];
}

interface Copies {
  inCluster?: LedgerRecord;
  onDisk?: LedgerRecord;
  /** The later of the two. */
  stored?: LedgerRecord;
  /** The cluster's copy may not be read. */
  isForbidden: boolean;
}

/** A broker's message can be as long as the broker likes. */
const longestError = 2000;

/** Nothing may be abandoned or retained on a record that could not be read back. */
export function checkStorable(record: LedgerRecord): void {
  const unreadable = whyUnreadable(record);
  if (unreadable === undefined) return;
  throw new Failure(
    `${labelOfRecord(record)} was not let go, because its record could not be read back: ${unreadable.problem}`,
    { advice: [{ say: "A record holds the object's spec. Simplify its parameters, and run this again." }] },
  );
}

export function createLedger(session: Session, options: LedgerOptions): Ledger {
  const { cluster, clock, reporter } = session;
  const shared = configMapStore(cluster, options.namespace);
  const local = fileStore(options.directory);
  const submissions = submissionsIn(cluster);
  let firstMerged: Merged | undefined;
  let lastMerged: Merged | undefined;
  const openedHere = new Set<string>();
  const alreadySubmitted = new Set<string>();

  /** Undefined where the cluster takes no submissions. One that lands twice is still one record. */
  const submit = async (record: LedgerRecord): Promise<LedgerRecord | undefined> => {
    if (!(await submissions.areAccepted())) return undefined;
    const key = `${record.uid} ${record.action}`;
    if (!alreadySubmitted.has(key))
      await retryOnConflict(session, "the cluster", () => submissions.add(record).then(() => true));
    alreadySubmitted.add(key);
    return record;
  };

  const open: Ledger["open"] = async (fresh) => {
    checkStorable(fresh);
    openedHere.add(fresh.uid);
    const known = await local.read(fresh.uid);
    const own = known && "record" in known ? known.record : undefined;
    const reopen = (stored = own): LedgerRecord => {
      const record = stored ? reopened(stored, fresh) : fresh;
      return {
        ...record,
        lastError: record.lastError && excerpt(record.lastError, longestError),
        // Even an unchanged record gets a new revision, so that whoever added it can no longer withdraw it.
        revision: Math.max(own?.revision ?? 0, stored?.revision ?? 0) + 1,
      };
    };
    const inCluster = await attempt(() => updateRecord(session, shared, fresh.uid, reopen, true));
    const sharedCopy = "value" in inCluster ? inCluster.value : undefined;
    const isForbidden = "error" in inCluster && isStatusError(inCluster.error, "forbidden");
    const submission = await attempt(async () => (isForbidden ? submit(reopen()) : undefined));
    const submitted = "value" in submission ? submission.value : undefined;
    const published = sharedCopy?.record ?? submitted;
    const onDisk = await attempt(async () => {
      const updated = await updateRecord(session, local, fresh.uid, published ? () => published : reopen);
      if (updated && !published) local.flush(updated.stored);
      return updated;
    });
    const localCopy = "value" in onDisk ? onDisk.value : undefined;

    const record = published ?? localCopy?.record;
    const problems = [submission, inCluster, onDisk].flatMap((outcome) =>
      "error" in outcome ? [messageOf(outcome.error)] : [],
    );
    if (record === undefined) {
      const message = `${labelOfRecord(fresh)} was not let go, because its record could not be stored anywhere`;
      const say =
        "Name a namespace that you may write with --ledger-namespace, or set XDG_STATE_HOME to a writable directory.";
      throw new Failure(message, { details: problems, advice: [{ say }] });
    }
    if (!published) {
      reporter.warn(
        `recorded only on this machine, in ${local.place}, where other admins will not see it: ${problems[0]}`,
        isForbidden
          ? [{ say: "The rights that the ledger needs are in:", run: svcat("manifests", "rbac") }]
          : [],
      );
    }
    if (!localCopy) reporter.warn(`recorded in the cluster, but no copy could be kept in ${local.place}`);

    const withdraw = async (): Promise<boolean> => {
      const takeBack = async (store: RecordStore, updated: Updated | undefined): Promise<boolean> => {
        const outcome = await attempt(
          async () => updated === undefined || (updated.added && store.remove(updated.stored)),
        );
        return "value" in outcome && outcome.value;
      };
      return !submitted && (await takeBack(shared, sharedCopy)) && takeBack(local, localCopy);
    };
    return { record, withdraw };
  };

  /** Only what was shown is closed, so the last scan is used where there is one. */
  const submittedAs = async (uid: string): Promise<{ record?: LedgerRecord; group: Submission[] }> => {
    if (lastMerged === undefined && (await submissions.all())?.length) await scan();
    const group = lastMerged?.submitted.get(uid) ?? [];
    return { record: group.length > 0 ? lastMerged?.records.get(uid) : undefined, group };
  };

  const copiesOf = async (uid: string): Promise<Copies> => {
    const [sharedCopy, localCopy] = await Promise.all([
      unlessForbidden(shared.read(uid), "forbidden" as const),
      local.read(uid),
    ]);
    const [inCluster, onDisk] = [sharedCopy, localCopy].map((stored) =>
      typeof stored === "object" && "record" in stored ? stored.record : undefined,
    );
    const stored = inCluster && onDisk ? later(inCluster, onDisk) : (inCluster ?? onDisk);
    return { inCluster, onDisk, stored, isForbidden: sharedCopy === "forbidden" };
  };

  // An older record proves nothing: a killed abandon leaves one of an object that lives on.
  const openedMeanwhile: Ledger["openedMeanwhile"] = async (uid) => {
    if (firstMerged === undefined || openedHere.has(uid) || !isPlainUid(uid)) return undefined;
    const known = firstMerged.records.get(uid)?.revision ?? 0;
    const { stored } = await copiesOf(uid);
    return stored && !stored.closed && stored.revision > known ? stored : undefined;
  };

  const close: Ledger["close"] = async (uid, how) => {
    if (!isPlainUid(uid)) return false;
    const [{ inCluster, onDisk, stored, isForbidden }, submitted] = await Promise.all([
      copiesOf(uid),
      submittedAs(uid),
    ]);
    const current = stored && !stored.closed ? stored : (submitted.record ?? stored);
    if (current === undefined) return false;
    const closed: LedgerRecord = current.closed
      ? current
      : {
          ...current,
          revision: current.revision + 1,
          closed: { at: new Date(clock.now()).toISOString(), by: await cluster.whoAmI(), how },
        };
    const replacing = (old: LedgerRecord | undefined): LedgerRecord => ({
      ...closed,
      revision: Math.max(closed.revision, (old?.revision ?? 0) + 1),
    });
    const closeIfOpen: Revise = (old) => (old && !old.closed ? replacing(old) : undefined);

    // The cluster's copy goes first: were only the local one closed, this user alone would stop seeing the orphan.
    if (isForbidden && onDisk) {
      if (!current.closed && (await submissions.areAccepted())) {
        reporter.warn(
          "you may not write the ledger, so records are closed on this machine only; administrators see them until they forget them",
        );
      }
    } else if (submitted.record) {
      await updateRecord(session, shared, uid, replacing);
      for (const submission of submitted.group) await submissions.remove(submission);
      lastMerged?.submitted.delete(uid);
    } else if (inCluster) await updateRecord(session, shared, uid, closeIfOpen);
    if (onDisk) await updateRecord(session, local, uid, closeIfOpen);
    return current.closed === undefined;
  };

  const scan: Ledger["scan"] = async ({ warn = false } = {}) => {
    const result = await scanLedger(session, { shared, local, submissions }, { kinds: options.kinds, warn });
    firstMerged ??= result.merged;
    lastMerged = result.merged;
    return result.scan;
  };

  return {
    open,
    close,
    openedMeanwhile,
    scan,
    read: async () => (await scan({ warn: true })).records,
    setAside: (stored) =>
      stored.origin === "submission"
        ? submissions.remove(stored)
        : (stored.origin === "file" ? local : shared).setAside(stored),
  };
}
