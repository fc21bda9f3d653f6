import { svcat } from "../../base/advice.ts";
import { Failure } from "../../base/errors.ts";
import { inParallel } from "../../base/in-parallel.ts";
import { withoutCredentials } from "../../base/url.ts";
import { isOfKind, uidOf } from "../../k8s/objects.ts";
import type { LostService } from "../../operators/interface/ledger.ts";
import type { CachedReader } from "../../operators/interface/reader.ts";
import type { Operator } from "../../operators/operator.ts";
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

export function orphanReader(session: Session, operators: Operator[], reader: CachedReader): OrphanReader {
  const server = withoutCredentials(session.cluster.server);
  const sources = sourcesOf(operators, () => true);
  const sourceOf: OrphanReader["sourceOf"] = ({ object }) =>
    sources.find(({ kind }) => isOfKind(object, kind));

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
  return { sourceOf, withPresence: (records) => inParallel(records, read) };
}
