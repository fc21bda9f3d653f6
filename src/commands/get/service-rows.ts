import { inParallel } from "../../base/in-parallel.ts";
import { createCachedReader } from "../../engine/cached-reader.ts";
import { diagnose, isStuck, isTrouble, rootOf } from "../../engine/diagnose.ts";
import type { Session } from "../../engine/session.ts";
import type { Query } from "../../k8s/cluster.ts";
import type { Resource } from "../../operators/operator.ts";
import {
  addOfferings,
  classNameOf,
  planNameOf,
  serviceTypeOf,
  summarize,
} from "../../usecases/inspect/summaries.ts";
import type { OutputFlags } from "../flags/output.ts";
import { isForPeople } from "../flags/output.ts";
import type { Row } from "./service-columns.ts";

export interface RowFilters {
  class?: string;
  plan?: string;
  type?: string;
  stuck?: boolean;
  olderThan?: number;
}

/** With `--stuck` the objects are needed for diagnosis, and the healthy ones not at all. */
export function pickRow(resource: Resource, filters: RowFilters, keepObject: boolean): Row | undefined {
  const row = summarize(resource, keepObject || filters.stuck === true);
  return filters.stuck && row.status.phase === "ready" ? undefined : row;
}

/** Gives the rows today's names, and leaves those that pass the filters. */
export async function finishRows(
  session: Session,
  rows: Row[],
  filters: RowFilters & OutputFlags,
  { namespace }: Query,
): Promise<Row[]> {
  if (filters.output === "wide" || filters.type) await addOfferings(session, rows, "whole");
  else if (isForPeople(filters) || filters.class || filters.plan) await addOfferings(session, rows, "names");
  const isCalled = (wanted: string | undefined, ...names: (string | undefined)[]): boolean =>
    !wanted || names.includes(wanted);
  const matching = rows.filter(
    (row) =>
      isCalled(filters.class, classNameOf(row), row.facts.className, row.facts.offering?.class.name) &&
      isCalled(
        filters.plan,
        planNameOf(row),
        `${classNameOf(row)}/${planNameOf(row)}`,
        row.facts.offering?.plan?.name,
      ) &&
      isCalled(filters.type?.toLowerCase(), serviceTypeOf(row).toLowerCase()),
  );
  if (!filters.stuck) return matching;

  const reader = createCachedReader(session, { namespace, singleReads: 50 });
  const judged = await inParallel(matching, async (row): Promise<Row[]> => {
    const diagnosis = await diagnose(
      { operator: row.operator, kind: row.kind, object: row.object ?? {} },
      reader,
      filters.olderThan,
    );
    return isTrouble(diagnosis) && isStuck(diagnosis)
      ? [{ ...row, cause: rootOf(diagnosis).cause.summary }]
      : [];
  });
  return judged.flat();
}
