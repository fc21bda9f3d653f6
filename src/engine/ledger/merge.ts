import { isOfKind, type Kind } from "../../k8s/objects.ts";
import { idNames } from "../../operators/interface/ledger.ts";
import { damagedField, type Unreadable } from "./format.ts";
import { type LedgerRecord, later, reopened } from "./record.ts";
import type { StoredRecord } from "./record-store.ts";
import type { Submission } from "./submissions.ts";

/** A stored record that cannot be used. */
export type DamagedRecord = StoredRecord & Unreadable;

export interface Merged {
  /** By their IDs. */
  records: Map<string, LedgerRecord>;
  /** The submissions that each record stands for, by its ID. */
  submitted: Map<string, Submission[]>;
  damaged: DamagedRecord[];
}

interface Sources {
  /** From the ledger's ConfigMaps and this machine's files. */
  storedRecords: StoredRecord[];
  /** Oldest first. */
  submissions: Submission[];
  /** The cluster that holds the submissions. */
  cluster: LedgerRecord["cluster"];
  kinds: Kind[];
}

/** A submitter could otherwise name a revision that cannot be raised. */
const highestSubmittedRevision = 1_000_000;

/** An ID is accepted in place of a name, so a submitter must not choose one that looks like a name. */
const kubernetesUid = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** One record for each ID. A submission can add a record or reopen one, and never closes or replaces an open one. */
export function mergeRecords({ storedRecords, submissions, cluster, kinds }: Sources): Merged {
  const { records, submitted, damaged }: Merged = { records: new Map(), submitted: new Map(), damaged: [] };

  const usable = (stored: StoredRecord): LedgerRecord | undefined => {
    const parsed = "problem" in stored ? stored : (whyMisplaced(stored, kinds) ?? stored);
    if (!("problem" in parsed)) return parsed.record;
    damaged.push({ ...stored, ...parsed });
    return undefined;
  };

  for (const stored of storedRecords) {
    const record = usable(stored);
    if (record) records.set(record.uid, later(records.get(record.uid) ?? record, record));
  }

  for (const submission of submissions) {
    const claim = usable(submission);
    if (claim === undefined) continue;
    const namesake = records.get(claim.uid);
    // Two different things under one ID are both shown, so that neither can hide the other.
    const keepsItsId = namesake ? isAboutTheSame(namesake, claim) : kubernetesUid.test(claim.uid);
    const uid = keepsItsId ? claim.uid : submission.uid;
    const record: LedgerRecord = {
      ...claim,
      uid,
      revision: Math.min(claim.revision, highestSubmittedRevision),
      at: submission.submittedAt,
      // The submitter may know this cluster by another address, and may not read its ID.
      cluster: { ...cluster, context: claim.cluster.context },
      closed: undefined,
      unverified: true,
    };
    records.set(uid, withSubmitted(records.get(uid), record));
    const group = submitted.get(uid) ?? [];
    group.push(submission);
    submitted.set(uid, group);
  }
  return { records, submitted, damaged };
}

function whyMisplaced(
  { record, uid, origin }: StoredRecord & { record: LedgerRecord },
  kinds: Kind[],
): Unreadable | undefined {
  if (origin !== "submission" && uid !== record.uid)
    return { problem: `it must be named after its field "uid", ${record.uid}` };
  const { namespace } = record.object;
  const kind = kinds.find((known) => isOfKind(record.object, known));
  return kind && kind.namespaced !== (namespace !== undefined) ? damagedField("object.namespace") : undefined;
}

function isAboutTheSame(known: LedgerRecord, claim: LedgerRecord): boolean {
  const objectKeys = ["apiVersion", "kind", "namespace", "name"] as const;
  return (
    known.operator === claim.operator &&
    objectKeys.every((key) => known.object[key] === claim.object[key]) &&
    // A service's plan changes; its other IDs do not.
    Object.entries(claim.ids).every(([key, id]) => key === idNames.plan || known.ids[key] === id)
  );
}

function withSubmitted(known: LedgerRecord | undefined, submitted: LedgerRecord): LedgerRecord {
  if (known === undefined) return submitted;
  const revision = Math.max(known.revision, submitted.revision);
  if (known.closed) return { ...reopened(known, submitted), revision };
  // Retention only protects, so it is the one thing that a later submission adds to an earlier one.
  return known.unverified && submitted.action === "retained" ? { ...known, action: "retained" } : known;
}
