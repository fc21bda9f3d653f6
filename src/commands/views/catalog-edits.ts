import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import { type Entry, placeOf, scopeOf } from "../../catalog/entries.ts";
import type { EditListener } from "../../usecases/catalog/apply-edits.ts";
import type { Context, ItemResult } from "../cli/context.ts";
import { labelOfEntry } from "./catalog-cells.ts";

/** Prints each edit with what it changed. */
export function editPrinter(context: Context, dryRun: DryRun | undefined): EditListener {
  const { io } = context;
  return ({ entry, result, changes }) => {
    context.onResult?.({ ...entryResult(entry, result), changes });
    const place = result === "unchanged" && scopeOf(entry) === "cluster" ? "" : ` ${placeOf(entry)}`;
    io.print(`${labelOfEntry(entry)} ${result}${place}${dryRunSuffix(dryRun)}`);
    for (const change of changes) io.print(`  ${change}`);
  };
}

export function entryResult(entry: Entry, result: string): ItemResult {
  return { name: labelOfEntry(entry), namespace: entry.namespace, operator: entry.operator, result };
}
