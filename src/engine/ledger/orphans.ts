import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { isInSubset, isOfKind, uidOf } from "../../k8s/objects.ts";
import type { LostService } from "../../operators/interface/ledger.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Operator } from "../../operators/operator.ts";
import { discoverKinds } from "../discover-kinds.ts";
import { type Source, sourcesOf } from "../locate.ts";
import type { Session } from "../session.ts";
import { clusterIdOf } from "./draft.ts";
import { isSameCluster, type LedgerRecord, labelOfRecord } from "./record.ts";

/** An open record, with what is known of its object. Only `gone` makes it an orphan for certain. */
export interface Orphan {
  record: LedgerRecord;
  presence: "gone" | "present" | "unknown" | "other-cluster";
  /** Undefined for an operator that this release does not know. */
  source: Source | undefined;
}

export function asLostService(record: LedgerRecord, { kind }: Source): LostService {
  const { uid, object, manifest } = record;
  return { uid, ref: { kind, namespace: object.namespace, name: object.name }, identity: record, manifest };
}

export function requireLostService({ record, source }: Orphan): { operator: Operator; lost: LostService } {
  if (source === undefined) {
    const owner = `the operator ${record.operator}, which is not known here`;
    throw new Failure(`${labelOfRecord(record)} belonged to ${owner}`, {
      advice: [
        { say: "Upgrade kubectl svcat. See its record:", run: svcat("describe", "orphan", record.uid) },
      ],
    });
  }
  return { operator: source.operator, lost: asLostService(record, source) };
}

export interface OrphanReader {
  sourceOf(record: LedgerRecord): Source | undefined;
  /** Looks for the objects: a few one by one, many by listing their kind. */
  withPresence(records: LedgerRecord[]): Promise<Orphan[]>;
}

/** So many objects are fetched one by one before their kinds are listed. */
const singleReads = 50;

/** `learnKinds` must have been given a record before the others are. */
export function orphanReader(
  session: Session,
  operators: Operator[],
  reader: CachedReader,
): OrphanReader & { learnKinds(records: LedgerRecord[]): Promise<void> } {
  const { server } = session.cluster;
  const sources = sourcesOf(operators, ({ discovered }) => !discovered);
  const discovered = new Map<string, Source | undefined>();
  const sourceOf: OrphanReader["sourceOf"] = (record) =>
    sources.find(({ kind }) => isOfKind(record.object, kind) && isInSubset(record.manifest, kind)) ??
    discovered.get(keyOfKind(record));

  const learnKinds = async (records: LedgerRecord[]): Promise<void> => {
    for (const record of records) {
      const owner = operators.find(({ id }) => id === record.operator);
      if (owner === undefined || sourceOf(record) || discovered.has(keyOfKind(record))) continue;
      discovered.set(keyOfKind(record), discoveredSourceOf(record, await discoverKinds(session, owner)));
    }
  };

  const fetchedSingly = new Set<string>();
  const forbiddenPlaces = new Set<string>();
  const objectOf = async (
    { uid, object }: LedgerRecord,
    { kind }: Source,
  ): ReturnType<CachedReader["find"]> => {
    const ref = { kind, namespace: object.namespace, name: object.name };
    if (fetchedSingly.size < singleReads) fetchedSingly.add(uid);
    if (fetchedSingly.has(uid)) return reader.find(ref);
    for (const namespace of [undefined, object.namespace]) {
      const found = await reader.where(kind, namespace, uidOf, uid);
      if (found !== "forbidden") return found[0];
    }
    const place = JSON.stringify([kind.group, kind.kind, object.namespace]);
    const found = forbiddenPlaces.has(place) ? "forbidden" : await reader.find(ref);
    if (found === "forbidden") forbiddenPlaces.add(place);
    return found;
  };

  const read = async (record: LedgerRecord): Promise<Orphan> => {
    const source = sourceOf(record);
    if (!isSameCluster(record.cluster, { server, id: await clusterIdOf(session) }))
      return { record, source, presence: "other-cluster" };
    const found = source ? await objectOf(record, source) : "forbidden";
    if (found === "forbidden") return { record, source, presence: "unknown" };
    return { record, source, presence: found && uidOf(found) === record.uid ? "present" : "gone" };
  };
  return { sourceOf, learnKinds, withPresence: (records) => inParallel(records, read) };
}

function keyOfKind({ operator, object }: LedgerRecord): string {
  return JSON.stringify([
    operator,
    object.apiVersion.split("/")[0],
    object.kind,
    object.namespace === undefined,
  ]);
}

/** A record outlives its provider. Its kind is then made up from the record, and has no objects. */
function discoveredSourceOf({ object }: LedgerRecord, operator: Operator): Source | undefined {
  const { kinds, failedApis } = operator;
  const namespaced = object.namespace !== undefined;
  const served = kinds.find((kind) => isOfKind(object, kind));
  if (served) return served.namespaced === namespaced ? { operator, kind: served } : undefined;
  const [, group, version] = /^([a-z0-9-]+(?:\.[a-z0-9-]+)+)\/([a-z0-9]+)$/.exec(object.apiVersion) ?? [];
  if (!group || !version || !/^\w+$/.test(object.kind)) return undefined;
  if (failedApis === undefined || failedApis.some((api) => api.startsWith(`${group}/`))) return undefined;
  const plural = `${object.kind.toLowerCase()}s`;
  const names = { kind: object.kind, plural, noun: object.noun, aliases: [`${plural}.${group}`] };
  return {
    operator,
    kind: { group, version, namespaced, ...names, role: "instance", finalizers: [], discovered: true },
  };
}
