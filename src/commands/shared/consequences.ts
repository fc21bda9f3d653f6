import type { DryRun } from "../../base/dry-run.ts";
import type { Consequence } from "../../engine/consequences/consequence.ts";
import type { Io } from "../../terminal/io.ts";
import type { Context } from "../cli/context.ts";
import { confirm } from "./confirm.ts";

/** Call it before the first write. It asks only on a terminal: a script is warned, and goes on. */
export async function confirmConsequences(
  context: Context,
  consequences: Consequence[],
  { yes, dryRun }: { yes: boolean; dryRun?: DryRun },
  question = "Go ahead?",
): Promise<void> {
  showConsequences(context.io, consequences);
  if (!dryRun && context.prompter.available && consequences.some(({ level }) => level === "ask"))
    await confirm(context, { yes, question });
}

/** For a command that asks a question of its own, whatever the consequences. */
export function showConsequences(io: Io, consequences: Consequence[]): void {
  for (const { level, message, details = [], advice = [] } of consequences) {
    if (level === "note") io.notice(`note: ${message}`);
    else io.warn(message);
    for (const line of details) io.tell(`  ${line}`);
    io.advise(advice);
  }
}
