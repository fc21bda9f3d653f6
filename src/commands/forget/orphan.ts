import { dryRunSuffix } from "../../base/dry-run.ts";
import { type ForgetRequest, forget } from "../../usecases/forget/forget.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { requireAnswerable } from "../cli/user-interface.ts";
import { dryRunOption, ignoreNotFoundOption, yesOption } from "../flags/common.ts";

type Flags = Omit<ForgetRequest, "names"> & { yes: boolean };

export const forgetOrphanCommand: CommandSpec = {
  name: "orphan",
  aliases: ["orphans"],
  summary: "Stop listing an orphan",
  description:
    "Close an orphan's record, once its service has been dealt with by other means. Nothing is deleted at the broker.",
  operands: "<names...>",
  options: () => [yesOption, ignoreNotFoundOption, dryRunOption()],
  examples: [["After deleting it in the provider's console", "forget orphan db -n shop"]],
  async run(context, names: string[], { yes, ...flags }: Flags) {
    if (!flags.dryRun) requireAnswerable(context, yes);
    await forget(await context.useCase({ yes }), { names, ...flags }, (name) =>
      context.io.print(`orphan/${name} forgotten${dryRunSuffix(flags.dryRun)}`),
    );
  },
};
