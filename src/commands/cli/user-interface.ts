import { Declined } from "../../base/errors.ts";
import type { UserInterface } from "../../usecases/context.ts";
import type { Context } from "./context.ts";

/** Call it before the first request, so that a script which forgot `-y` is told at once. */
export function requireAnswerable({ prompter }: Context, yes: boolean): void {
  if (yes || prompter.available) return;
  throw new Declined("this needs confirmation, and there is no terminal to ask on", {
    advice: [{ say: "Preview it with --dry-run, then add -y to confirm." }],
  });
}

export function userInterface(context: Context, yes: boolean): UserInterface {
  const { io, prompter } = context;
  return {
    progress: io.progress,
    get willAsk() {
      return !yes && prompter.available;
    },
    get canConfirm() {
      return yes || prompter.available;
    },
    async confirm(question, expected) {
      requireAnswerable(context, yes);
      if (yes) return;
      if (expected === undefined) {
        if (!(await prompter.confirm(question))) throw new Declined("declined; nothing was changed");
      } else if ((await prompter.input(question)).trim() !== expected) {
        throw new Declined(`that is not "${expected}"; nothing was changed`);
      }
    },
  };
}
