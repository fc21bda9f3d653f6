import { attempt } from "../../base/in-parallel.ts";
import { idsOf, type LedgerRecord } from "../../engine/ledger/record.ts";
import type { Session } from "../../engine/session.ts";
import { isStatusError } from "../../k8s/errors.ts";
import { coreKinds } from "../../k8s/objects.ts";

export type EventRecorder = (record: LedgerRecord) => Promise<void>;

const longestMessage = 1024;

/** Leaves an Event where people will look first. The ledger is the record, so a failure here is no failure. */
export function eventRecorder({ cluster }: Session): EventRecorder {
  const closedNamespaces = new Set<string>();
  return async (record) => {
    const { apiVersion, kind, name, namespace } = record.object;
    // Kubernetes keeps the Events of cluster-scoped objects in "default".
    const home = namespace ?? "default";
    if (closedNamespaces.has(home)) return;
    const why = record.reason === undefined ? "" : ` (${record.reason})`;
    const outcome = await attempt(() =>
      cluster.create(coreKinds.event, {
        apiVersion: "v1",
        kind: "Event",
        // Named by the UID, so that a second run adds no second Event.
        metadata: { name: `abandoned.${record.uid}`, namespace: home },
        involvedObject: { apiVersion, kind, name, namespace, uid: record.uid },
        type: "Warning",
        reason: "Abandoned",
        message: `Abandoned by ${record.by}${why}; nothing was deleted at the broker. ${idsOf(record)}`.slice(
          0,
          longestMessage,
        ),
        source: { component: "kubectl-svcat" },
        firstTimestamp: record.at,
        lastTimestamp: record.at,
        count: 1,
      }),
    );
    if (
      "error" in outcome &&
      isStatusError(outcome.error, "forbidden", "namespace-terminating", "namespace-missing")
    ) {
      closedNamespaces.add(home);
    }
  };
}
