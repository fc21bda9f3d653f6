import { idsOf, labelOfRecord } from "../../lifecycle/ledger/record.ts";
import { notFound, sourcesFor, type Target } from "../../lifecycle/locate.ts";
import type { Context } from "../shared/context.ts";
import { openRecords } from "../shared/ledger.ts";
import { chosenOperators } from "../shared/targets.ts";
import type { RemovalFlags } from "./flags.ts";
import type { Tally } from "./tally.ts";

/**
 * Reports a name that has no object. That is no failure under `--ignore-not-found`, nor when an earlier run, or
 * another admin, has abandoned it already.
 */
export async function reportMissing(
  context: Context,
  target: Target,
  flags: RemovalFlags,
  tally: Tally,
): Promise<void> {
  if (flags.ignoreNotFound) return;
  const operators = chosenOperators(context);
  const kinds = sourcesFor(operators, target.word).map(({ kind }) => kind);
  const open = flags.abandon ? await openRecords(context, target.namespace) : [];
  const earlier = open.findLast(
    ({ record, source, presence }) =>
      presence === "gone" &&
      record.object.name === target.name &&
      source !== undefined &&
      kinds.includes(source.kind) &&
      (target.accepts?.(source.kind) ?? true),
  );
  if (earlier === undefined) return tally.fail(await notFound(await context.session(), operators, target));
  const { record } = earlier;
  context.io.print(
    `${labelOfRecord(record)} was already ${record.action} by ${record.by} at ${record.at}: ${idsOf(record)}`.replace(
      /: $/,
      "",
    ),
  );
}
