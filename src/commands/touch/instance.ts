import type { Command } from "commander";
import { touch } from "../../usecases/update/update.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { useCaseContext } from "../cli/use-case-context.ts";
import { addWaitFlags, dryRunOption } from "../flags/common.ts";
import { parseNameOf } from "../flags/targets.ts";
import { type OutcomeFlags, printOutcome, toOutcomeOptions } from "../views/outcome.ts";
import { outputOption } from "../views/print.ts";

export function addTouchInstance(parent: Command, context: Context): void {
  const command = parent
    .command("instance")
    .aliases(["instances", "inst"])
    .argument("<name>")
    .summary("Make the controller look at an instance again")
    .description(
      "Make the controller send an instance to its broker again: a failed provision is tried once more, " +
        "and a provisioned instance gets an update, with the present contents of its parameter Secrets.",
    );
  addWaitFlags(command)
    .addOption(dryRunOption())
    .addOption(outputOption())
    .action((name: string, flags: OutcomeFlags) => run(name, flags, context));
  withExamples(command, [["Pass on a change to a parameter Secret", "touch instance db --wait"]]);
}

async function run(name: string, flags: OutcomeFlags, context: Context): Promise<void> {
  const request = { target: parseNameOf("instance", name), ...toOutcomeOptions(flags) };
  await printOutcome(context, flags, async (listener) =>
    touch(await useCaseContext(context), request, listener),
  );
}
