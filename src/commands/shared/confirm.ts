import { Declined } from "../../base/errors.ts";
import type { Context } from "./context.ts";

/** Call it before the first request, so that a script which forgot `-y` is told at once. */
export function requireAnswerable({ prompter }: Context, yes: boolean): void {
  if (yes || prompter.available) return;
  throw new Declined("this needs confirmation, and there is no terminal to ask on", {
    advice: [{ say: "Preview it with --dry-run, then add -y to confirm." }],
  });
}

export async function confirm(
  context: Context,
  { yes, question }: { yes: boolean; question: string },
): Promise<void> {
  requireAnswerable(context, yes);
  if (!yes && !(await context.prompter.confirm(question)))
    throw new Declined("declined; nothing was changed");
}

/** For what is too grave for a reflex "y". */
export async function confirmByTyping(
  context: Context,
  { yes, question, expected }: { yes: boolean; question: string; expected: string },
): Promise<void> {
  requireAnswerable(context, yes);
  if (!yes && (await context.prompter.input(question)).trim() !== expected) {
    throw new Declined(`that is not "${expected}"; nothing was changed`);
  }
}
