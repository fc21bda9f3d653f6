import { inParallel } from "../../base/in-parallel.ts";
import { diagnose, isTrouble, rootOf } from "../../engine/diagnose.ts";
import type { Session } from "../../engine/session.ts";
import {
  addOfferings,
  brokerNameOf,
  classNameOf,
  planNameOf,
  type Summary,
  serviceTypeOf,
  summarize,
} from "../../engine/summaries.ts";
import type { OfferingExtent } from "../../operators/interface/describe.ts";
import type { Resource } from "../../operators/operator.ts";

export interface Row extends Summary {
  /** When only the stuck ones are asked for. */
  cause?: string;
  /** In a watch. */
  gone?: boolean;
}

export interface RowOptions {
  class?: string;
  plan?: string;
  type?: string;
  broker?: string;
  stuck: boolean;
  stuckAfter: number;
  /** How much of the catalog the rows will show. */
  offerings?: OfferingExtent;
  keepObjects: boolean;
}

/** Stuck objects are needed for diagnosis, and the healthy ones then not at all. */
export function pickRow(resource: Resource, { stuck, keepObjects }: RowOptions): Row | undefined {
  const row = summarize(resource, keepObjects || stuck);
  return stuck && row.status.phase === "ready" ? undefined : row;
}

function passes(row: Row, { class: className, plan, broker, type }: RowOptions): boolean {
  const { offering, className: statedClass } = row.facts;
  return (
    (!className || [classNameOf(row), statedClass, offering?.class.name].includes(className)) &&
    (!plan ||
      [planNameOf(row), `${classNameOf(row)}/${planNameOf(row)}`, offering?.plan?.name].includes(plan)) &&
    (!broker || brokerNameOf(row) === broker) &&
    (!type || serviceTypeOf(row).toLowerCase() === type.toLowerCase())
  );
}

/** Gives the rows today's names, and leaves those that pass the filters. */
export async function finishRows(
  session: Session,
  rows: Row[],
  filters: RowOptions & { namespace?: string },
): Promise<Row[]> {
  const { namespace, stuckAfter, offerings } = filters;
  if (offerings === "whole" || filters.type || filters.broker) await addOfferings(session, rows, "whole");
  else if (offerings || filters.class || filters.plan) await addOfferings(session, rows, "names");
  const matching = rows.filter((row) => passes(row, filters));
  if (!filters.stuck) return matching;

  const reader = session.cachedReader({ namespace, singleReads: 50 });
  const judged = await inParallel(matching, async (row): Promise<Row[]> => {
    const { operator, kind, object = {} } = row;
    const diagnosis = await diagnose({ operator, kind, object }, reader, stuckAfter);
    return isTrouble(diagnosis) && !diagnosis.young
      ? [{ ...row, cause: rootOf(diagnosis).cause.summary }]
      : [];
  });
  return judged.flat();
}
