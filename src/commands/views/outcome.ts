import { dryRunSuffix } from "../../base/dry-run.ts";
import type { Difference } from "../../catalog/parameters/compare.ts";
import type { Origin } from "../../catalog/parameters/merge.ts";
import { formatValue } from "../../catalog/parameters/wording.ts";
import type { Resource } from "../../operators/operator.ts";
import { labelFor } from "../../operators/shared/naming.ts";
import { renderTable } from "../../render/table.ts";
import type { UseCaseContext } from "../../usecases/context.ts";
import type { OutcomeListener, OutcomeOptions } from "../../usecases/outcome.ts";
import type { Context } from "../cli/context.ts";
import { isForPeople, type OutputFlags } from "../flags/output.ts";
import { resultFor } from "./item-result.ts";
import { printData } from "./print.ts";

export type OutcomeFlags = OutputFlags & OutcomeOptions & { yes?: boolean };

/** Runs a use case that creates or changes one object. Under `-o`, stdout is kept for the object as it ends up. */
export async function printOutcome<Request>(
  context: Context,
  flags: OutcomeFlags,
  useCase: (context: UseCaseContext, request: Request, listener: OutcomeListener) => Promise<Resource>,
  request: NoInfer<Omit<Request, keyof OutcomeOptions>>,
): Promise<void> {
  const { io } = context;
  const { dryRun, wait, timeout } = flags;
  const [say, show, surface] = isForPeople(flags)
    ? [io.print, io.printRendered, io.stdout]
    : [io.tell, io.tellRendered, io.stderr];
  const final = await useCase(
    await context.useCase(flags),
    { ...request, dryRun, wait, timeout } as Request,
    {
      async onOutcome({ resource, result, lines = [], origins = [], changes = [] }) {
        context.onResult?.(resultFor(resource, result));
        say(`${labelFor(resource)} ${result}${dryRunSuffix(dryRun)}`);
        for (const line of lines) say(`  ${line}`);
        if (!dryRun) return;
        if (origins.length > 0) show(await renderTable(originColumns, origins, surface));
        if (changes.length > 0) show(await renderTable(changeColumns, changes, surface));
      },
      onReady(resource) {
        if (isForPeople(flags)) io.print(`${labelFor(resource)} is ready`);
      },
    },
  );
  await printData(context, flags, final.object, [labelFor(final)]);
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
