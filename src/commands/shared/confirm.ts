import { Declined } from "../../base/errors.ts";
import { requireAnswerable } from "../cli/use-case-context.ts";

export { requireAnswerable };

import type { Context } from "../cli/context.ts";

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
