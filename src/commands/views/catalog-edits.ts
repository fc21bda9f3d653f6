import { type DryRun, dryRunSuffix } from "../../base/dry-run.ts";
import { placeOf, scopeOf } from "../../catalog/entries.ts";
import type { EditListener } from "../../usecases/catalog/apply-edits.ts";
import type { Context } from "../cli/context.ts";
import { labelOfEntry } from "./catalog-cells.ts";

/** Prints each edit with what it changed. */
export function editPrinter({ io }: Context, dryRun: DryRun | undefined): EditListener {
  return ({ entry, result, changes }) => {
    const place = result === "unchanged" && scopeOf(entry) === "cluster" ? "" : ` ${placeOf(entry)}`;
    io.print(`${labelOfEntry(entry)} ${result}${place}${dryRunSuffix(dryRun)}`);
    for (const change of changes) io.print(`  ${change}`);
  };
}
