import { inParallel } from "../../base/in-parallel.ts";
import { withoutCredentials } from "../../base/url.ts";
import { apiVersionOf, uidOf } from "../../k8s/objects.ts";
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

/** Every open record that `wanted` accepts, oldest first, those whose object is still there included. */
export async function findOrphans(
  session: Session,
  ledger: Ledger,
  operators: Operator[],
  wanted: (record: LedgerRecord) => boolean = () => true,
): Promise<Orphan[]> {
  const [records, clusterId] = await Promise.all([ledger.read(), clusterIdOf(session)]);
  const server = withoutCredentials(session.cluster.server);
  const wide = createSurvey(session, { namespace: undefined, singleReads: 50 });
  const narrow = createSurvey(session);
  const open = records.filter((record) => record.closed === undefined && wanted(record));
  return inParallel(open, async (record): Promise<Orphan> => {
    const { cluster, object } = record;
    const [source] = sourcesOf(
      operators,
      (kind) => kind.kind === object.kind && apiVersionOf(kind) === object.apiVersion,
    );
    if (!isSameCluster(cluster, { server, id: clusterId }))
      return { record, source, presence: "other-cluster" };
    const presence = await presenceOf(record, source, wide);
    return {
      record,
      source,
      presence: presence === "unknown" ? await presenceOf(record, source, narrow) : presence,
    };
  });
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
