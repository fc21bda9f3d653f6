import { type CommandLine, inNamespace, svcat } from "../../base/advice.ts";
import type { KubeObject } from "../../k8s/objects.ts";
import { type Identity, idNames } from "../../operators/interface/ledger.ts";

/** The format is described in docs/ledger.md. Every later release must go on reading it. */
export const formatVersion = 1;

export interface LedgerRecord extends Identity {
  version: typeof formatVersion;
  /** Of the object that was abandoned or retained. */
  uid: string;
  /** Raised by every change, so that of two copies the later one is known without trusting clocks. */
  revision: number;
  action: "abandoned" | "retained";
  at: string;
  by: string;
  reason?: string;
  /** `id` is the UID of the namespace kube-system, when the user may read it. */
  cluster: { server: string; context?: string; id?: string };
  operator: string;
  object: { apiVersion: string; kind: string; noun: string; namespace?: string; name: string };
  lastError?: string;
  /** Without finalizers, owners or status. */
  manifest: KubeObject;
  /** Absent while the service may still exist with no object to stand for it. */
  closed?: { at: string; by: string; how: string };
  /** Submitted by someone who may not write the ledger, so every field is that person's claim. */
  unverified?: boolean;
  /** Set on each object that a move abandons. */
  move?: Move;
}

export interface Move {
  /** Where it goes. */
  namespace: string;
  /** The UID of the instance that is moved. */
  instance: string;
  /** Whether that instance was retained before the move began. */
  isRetained?: boolean;
}

/** Of two copies, the one that counts. On a tie the open one does, so that nothing drops out of sight. */
export function later(one: LedgerRecord, other: LedgerRecord): LedgerRecord {
  if (one.revision !== other.revision) return one.revision > other.revision ? one : other;
  return one.closed && !other.closed ? other : one;
}

/** What a stored record becomes when its object is abandoned or retained once more. */
export function reopened(stored: LedgerRecord, fresh: LedgerRecord): LedgerRecord {
  const goesOn = stored.closed === undefined && stored.action === fresh.action;
  if (goesOn && fresh.action === "abandoned") return stored;
  // A retained instance lives on and changes, so its record follows it.
  const { at, by, reason } = goesOn ? stored : fresh;
  // The broker may have been deregistered since, or be forbidden to this user. What was known of it still holds.
  const keepsCosts = fresh.costs.length === 0 && fresh.ids[idNames.plan] === stored.ids[idNames.plan];
  return {
    ...fresh,
    at,
    by,
    reason,
    broker: fresh.broker?.url === undefined ? (stored.broker ?? fresh.broker) : fresh.broker,
    ids: { ...stored.ids, ...fresh.ids },
    costs: keepsCosts ? stored.costs : fresh.costs,
    free: keepsCosts ? (fresh.free ?? stored.free) : fresh.free,
  };
}

/** `instance/db`, as the object was called. */
export function labelOfRecord({ object }: LedgerRecord): string {
  return `${object.noun}/${object.name}`;
}

/** `instance_id=… plan_id=…` */
export function idsOf({ ids }: Identity): string {
  return Object.entries(ids)
    .map(([name, id]) => `${name}=${id}`)
    .join(" ");
}

export function isSameCluster(one: LedgerRecord["cluster"], other: LedgerRecord["cluster"]): boolean {
  return one.id && other.id ? one.id === other.id : one.server === other.server;
}

/** A cluster-scoped object's record counts in every namespace, and an undefined namespace means all. */
export function isFromNamespace({ object }: LedgerRecord, namespace: string | undefined): boolean {
  return namespace === undefined || (object.namespace ?? namespace) === namespace;
}

/** By its ID, so that it closes this record and no namesake. */
export function forgetCommand({ uid, object }: LedgerRecord): CommandLine {
  return svcat("forget", "orphan", uid, ...inNamespace(object.namespace));
}
