import { svcat } from "../../base/advice.ts";
import type { ErrorListener } from "../../base/bulk.ts";
import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import { count, listOf } from "../../base/words.ts";
import type { Deletion } from "../../engine/delete.ts";
import { idsOf, type LedgerRecord, labelOfRecord } from "../../engine/ledger/record.ts";
import type { Cluster } from "../../k8s/cluster.ts";
import { foreignFinalizers } from "../../operators/interface/kinds.ts";
import { labelFrom, labelsFor } from "../../operators/shared/naming.ts";
import type { AbandonResult } from "../../usecases/abandon/abandon-one.ts";
import type { RemovalListener } from "../../usecases/removal/remove.ts";
import type { Context } from "../cli/context.ts";
import { showAbandonPreview } from "./abandon-preview.ts";
import { showDeletePreview } from "./delete-preview.ts";
import { resultFor } from "./item-result.ts";

/** What deprovision, unbind and deregister print as they go. */
export function removalView(
  { io, onResult }: Context,
  cluster: Cluster,
  dryRun: DryRun | undefined,
): Omit<RemovalListener, keyof ErrorListener> {
  return {
    onAlreadyGone(record) {
      const { object, operator, action, uid } = record;
      onResult?.({
        name: labelOfRecord(record),
        namespace: object.namespace,
        operator,
        result: action,
        record: uid,
      });
      const line = `${labelOfRecord(record)} was already ${record.action} by ${record.by} at ${record.at}`;
      io.print(withIds(line, record));
    },
    onScheduled({ resource, retainedAs, unprovenAs, parts = [] }, diagnosis) {
      onResult?.({ ...resultFor(resource, "scheduled"), record: (retainedAs ?? unprovenAs)?.uid });
      const label = labelFrom(cluster.namespace, resource);
      if (unprovenAs && !dryRun)
        return io.print(
          `${label} scheduled for deletion, and recorded as an orphan: ${unprovenAs.reason}`,
          "pending",
        );
      if (dryRun)
        return io.print(
          `${label} ${retainedAs ? "retained" : "scheduled for deletion"}${dryRunSuffix(dryRun)}`,
        );
      const cause = diagnosis?.cause?.code === "deleting" ? undefined : diagnosis?.cause;
      const awaited =
        labelsFor(parts.map((part) => part.resource)) || `the ${resource.operator.title} controller`;
      const why = cause?.summary ?? `it waits for ${awaited}`;
      io.print(
        `${label} scheduled for deletion${retainedAs ? ", with its service retained" : ""}; ${why}`,
        "pending",
      );
      if (cause && diagnosis?.young === false) io.advise(cause.advice);
    },
    onDeleted(deletion) {
      for (const each of withRecordedParts(deletion)) {
        const record = each.retainedAs ?? each.unprovenAs;
        const result = record?.action ?? (each.doubt ? "unconfirmed" : "deleted");
        onResult?.({ ...resultFor(each.resource, result), record: record?.uid });
        io.print(`${labelFrom(cluster.namespace, each.resource)} ${endOf(each)}`);
      }
    },
    onDeletePreview: (preview) => showDeletePreview(io, cluster, preview),
    onPreview: (preview) => showAbandonPreview(io, cluster, preview),
    onAbandoned(label, result, resource) {
      const record = result.record?.uid;
      onResult?.({ ...resultFor(resource, dryRun || record ? "abandoned" : "unchanged"), record });
      io.print(dryRun ? `${label} abandoned${dryRunSuffix(dryRun)}` : abandonedLine(label, result));
    },
    onAbandonEnd({ total, answered, abandoned }) {
      if (dryRun || abandoned === 0) return;
      const atLeast = answered < total ? "at least " : "";
      const extent = total > 1 ? `Abandoned ${atLeast}${abandoned} of ${count(total, "object")}. ` : "";
      io.advise([
        { say: `${extent}The ledger lists what may still cost money:`, run: svcat("get", "orphans", "-A") },
      ]);
    },
  };
}

function withIds(line: string, record: LedgerRecord): string {
  return [line, idsOf(record)].filter(Boolean).join(": ");
}

/** The parts whose services outlive them get lines of their own. */
export function withRecordedParts(deletion: Deletion): Deletion[] {
  const { parts = [] } = deletion;
  return [...parts.filter(({ retainedAs, unprovenAs }) => retainedAs ?? unprovenAs), deletion];
}

/** What follows the name of an object that has gone. */
export function endOf({ retainedAs, unprovenAs, doubt, isSpared }: Deletion): string {
  if (unprovenAs) return withIds("is gone; its service may remain, and is listed as an orphan", unprovenAs);
  if (retainedAs)
    return withIds(`${retainedAs.action}; the object is gone and the service stays`, retainedAs);
  if (doubt) return `is gone, but nothing confirms that its service is: ${doubt}`;
  return isSpared ? "deleted; it never made its service, so nothing was deleted at the broker" : "deleted";
}

function abandonedLine(label: string, { record, remains, keptSecret, mayBeDeleted }: AbandonResult): string {
  const holders =
    remains && `still held by another controller's finalizer: ${listOf(foreignFinalizers(remains))}`;
  if (record === undefined) return `${label} needed no abandoning; it is ${holders ?? "gone already"}`;
  const notes = [
    holders && `it is ${holders}`,
    mayBeDeleted && "its deletion was under way, and may still go through at the broker",
    keptSecret && `its Secret "${keptSecret}" ${mayBeDeleted ? "would go with it" : "is kept"}`,
    idsOf(record),
  ];
  return [`${label} abandoned`, ...notes.filter(Boolean)].join("; ");
}
