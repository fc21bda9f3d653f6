// How a command that created or changed one object ends.

import { svcat } from "../../base/advice.ts";
import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import type { Difference } from "../../catalog/parameters/compare.ts";
import type { Origin } from "../../catalog/parameters/merge.ts";
import type { Resource } from "../../operators/operator.ts";
import { argumentsFor, labelFor } from "../../operators/shared/naming.ts";
import { renderTable } from "../../render/table.ts";
import { formatValue } from "../../usecases/provision/create.ts";
import type { Context } from "../cli/context.ts";
import type { WaitFlags } from "../flags/common.ts";
import { isForPeople, type OutputFlags, printData } from "../views/print.ts";
import { awaitAll } from "./waiting.ts";

export interface OutcomeFlags extends OutputFlags, WaitFlags {
  dryRun?: DryRun;
}

export interface Outcome {
  resource: Resource;
  result: "created" | "updated" | "touched" | "registered" | "sync requested" | "unchanged";
  /** Shown in a dry run. */
  origins?: Origin[];
  changes?: Difference[];
}

/** Says what happened, waits if asked to, and prints the object as it then is. */
export async function finish(context: Context, flags: OutcomeFlags, outcome: Outcome): Promise<void> {
  await announce(context, flags, outcome);
  const waits = flags.wait && !flags.dryRun;
  const options = {
    oneAttempt: outcome.result === "sync requested",
    outcome: isForPeople(flags) ? undefined : () => undefined,
  };
  const [resource = outcome.resource] = waits
    ? await awaitAll(context, [outcome.resource], "ready", flags.timeout, options)
    : [];
  await printData(context, flags, resource.object, [labelFor(resource)]);
}

/** Under `-o`, stdout is kept for the object. */
export async function announce({ io }: Context, flags: OutcomeFlags, outcome: Outcome): Promise<void> {
  const { resource, result, origins = [], changes = [] } = outcome;
  const [say, show, surface] = isForPeople(flags)
    ? [io.print, io.printRendered, io.stdout]
    : [io.tell, io.tellRendered, io.stderr];
  say(`${labelFor(resource)} ${result}${dryRunSuffix(flags.dryRun)}`);
  if (flags.dryRun) {
    if (origins.length > 0) show(await renderTable(originColumns, origins, surface));
    if (changes.length > 0) show(await renderTable(changeColumns, changes, surface));
  }
  if (result === "unchanged" && !flags.wait && resource.operator.status(resource).phase === "failed") {
    io.warn(`${labelFor(resource)} has failed`, [
      { say: "See why:", run: svcat("doctor", ...argumentsFor(resource)) },
    ]);
  }
}

const changeColumns = [
  { header: "FIELD", cell: ({ path }: Difference) => path.join(".") },
  { header: "NOW", cell: ({ present }: Difference) => formatValue(present) },
  { header: "THEN", cell: ({ wanted }: Difference) => formatValue(wanted) },
];

const originColumns = [
  { header: "PARAMETER", cell: ({ path }: Origin) => path.join(".") },
  { header: "VALUE", cell: ({ value }: Origin) => (value === undefined ? "<secret>" : formatValue(value)) },
  { header: "FROM", cell: ({ from }: Origin) => from },
];
