import type { DryRun } from "../base/dry-run.ts";
import type { Reporter } from "../base/reporter.ts";
import type { Consequence } from "../engine/consequences/consequence.ts";
import type { UseCaseContext } from "./context.ts";

/** Call it before the first write. It asks only on a terminal: a script is warned, and goes on. */
export async function confirmConsequences(
  { reporter, ui }: UseCaseContext,
  consequences: Consequence[],
  dryRun: DryRun | undefined,
): Promise<void> {
  showConsequences(reporter, consequences);
  if (!dryRun && ui.willAsk && consequences.some(({ level }) => level === "ask"))
    await ui.confirm("Go ahead?");
}

/** For a use case that asks a question of its own, whatever the consequences. */
export function showConsequences(reporter: Reporter, consequences: Consequence[]): void {
  for (const { level, message, details, advice } of consequences) {
    if (level === "note") reporter.notice(`note: ${message}`, advice);
    else reporter.warn(message, advice, details);
  }
}
