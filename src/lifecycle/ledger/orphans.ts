import { inParallel } from "../../base/in-parallel.ts";
import { withoutCredentials } from "../../base/url.ts";
import { apiVersionOf, uidOf } from "../../k8s/objects.ts";
import type { LostService } from "../../operators/keeping.ts";
import type { Operator } from "../../operators/operator.ts";
import type { Session } from "../../operators/session.ts";
import { createSurvey, type Survey } from "../../operators/survey.ts";
import { type Source, sourcesOf } from "../locate.ts";
import { clusterIdOf } from "./draft.ts";
import type { Ledger } from "./ledger.ts";
import { isSameCluster, type LedgerRecord } from "./record.ts";

/** An open record, with what is known of its object. Only `gone` makes it an orphan for certain. */
export interface Orphan {
  record: LedgerRecord;
  presence: "gone" | "present" | "unknown" | "other-cluster";
  /** Undefined for an operator that this release does not know. */
  source: Source | undefined;
}

export function asLostService(record: LedgerRecord, { kind }: Source): LostService {
  const { uid, object, manifest } = record;
  return {
    uid,
    address: { kind, namespace: object.namespace, name: object.name },
    identity: record,
    manifest,
  };
}

export function serviceOfRecord(
  record: LedgerRecord,
  source: Source | undefined,
): (Source & { id: string }) | undefined {
  const id = source?.operator.holding.idOf(asLostService(record, source));
  return source && id ? { operator: source.operator, kind: source.kind, id } : undefined;
}

interface OrphanReader {
  sourceOf(record: LedgerRecord): Source | undefined;
  /** Looks for the objects: a few one by one, many by listing their kind. */
  withPresence(records: LedgerRecord[]): Promise<Orphan[]>;
}

export function orphanReader(session: Session, operators: Operator[]): OrphanReader {
  const server = withoutCredentials(session.cluster.server);
  const wide = createSurvey(session, { namespace: undefined, singleReads: 50 });
  const narrow = createSurvey(session);
  const sources = sourcesOf(operators, () => true);
  const sourceOf: OrphanReader["sourceOf"] = ({ object }) =>
    sources.find(({ kind }) => kind.kind === object.kind && apiVersionOf(kind) === object.apiVersion);

  const read = async (record: LedgerRecord): Promise<Orphan> => {
    const source = sourceOf(record);
    if (!isSameCluster(record.cluster, { server, id: await clusterIdOf(session) }))
      return { record, source, presence: "other-cluster" };
    const presence = await presenceOf(record, source, wide);
    return {
      record,
      source,
      presence: presence === "unknown" ? await presenceOf(record, source, narrow) : presence,
    };
  };
  return { sourceOf, withPresence: (records) => inParallel(records, read) };
}

/** Every open record that `wanted` accepts, oldest first, those whose object is still there included. */
export async function findOrphans(
  session: Session,
  ledger: Ledger,
  operators: Operator[],
  wanted: (record: LedgerRecord) => boolean = () => true,
): Promise<Orphan[]> {
  const [records] = await Promise.all([ledger.read(), clusterIdOf(session)]);
  const open = records.filter((record) => record.closed === undefined && wanted(record));
  return orphanReader(session, operators).withPresence(open);
}

async function presenceOf(
  { uid, object }: LedgerRecord,
  source: Source | undefined,
  survey: Survey,
): Promise<Orphan["presence"]> {
  if (source === undefined) return "unknown";
  const found = await survey.find({ kind: source.kind, namespace: object.namespace, name: object.name });
  if (found === "hidden") return "unknown";
  return found !== undefined && uidOf(found) === uid ? "present" : "gone";
}
