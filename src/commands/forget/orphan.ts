import type { Command } from "commander";
import { dryRunSuffix } from "../../base/dry-run.ts";
import { type ForgetRequest, forget } from "../../usecases/forget/forget.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { requireAnswerable, useCaseContext } from "../cli/use-case-context.ts";
import { dryRunOption, ignoreNotFoundOption, yesOption } from "../flags/common.ts";

type Flags = Omit<ForgetRequest, "names"> & { yes: boolean };

export function addForgetOrphan(parent: Command, context: Context): void {
  const command = parent
    .command("orphan")
    .alias("orphans")
    .argument("<names...>")
    .summary("Stop listing an orphan")
    .description(
      "Close an orphan's record, once its service has been dealt with by other means. Nothing is deleted at the broker.",
    )
    .addOption(yesOption())
    .addOption(ignoreNotFoundOption())
    .addOption(dryRunOption())
    .action((names: string[], flags: Flags) => run(context, names, flags));
  withExamples(command, [["After deleting it in the provider's console", "forget orphan db -n shop"]]);
}

async function run(context: Context, names: string[], { yes, ...flags }: Flags): Promise<void> {
  if (!flags.dryRun) requireAnswerable(context, yes);
  await forget(await useCaseContext(context, { yes }), { names, ...flags }, (name) =>
    context.io.print(`orphan/${name} forgotten${dryRunSuffix(flags.dryRun)}`),
  );
}
