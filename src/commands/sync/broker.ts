import type { Command } from "commander";
import { syncBroker } from "../../usecases/catalog/brokers.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { useCaseContext } from "../cli/use-case-context.ts";
import { addWaitFlags, dryRunOption, type ScopeFlag, scopeOption, yesOption } from "../flags/common.ts";
import { type OutcomeFlags, printOutcome, toOutcomeOptions } from "../views/outcome.ts";
import { outputOption } from "../views/print.ts";

interface Flags extends OutcomeFlags {
  scope: ScopeFlag;
  yes: boolean;
}

export function addSyncBroker(parent: Command, context: Context): void {
  const command = parent
    .command("broker")
    .summary("Fetch a broker's catalog again")
    .description("Ask the controller to fetch a broker's classes and plans now. Stored settings are kept.")
    .argument("<name>", "The name of the broker")
    .addOption(scopeOption("all"))
    .addOption(dryRunOption())
    .addOption(yesOption())
    .addOption(outputOption())
    .action((name: string, flags: Flags) => run(context, name, flags));
  withExamples(addWaitFlags(command), [["Pick up a broker's new plans", "sync broker acme --wait"]]);
}

async function run(context: Context, name: string, flags: Flags): Promise<void> {
  const request = {
    name,
    scope: flags.scope,
    ...toOutcomeOptions(flags),
    explicitNamespace: context.globals().namespace,
  };
  await printOutcome(context, flags, async (listener) =>
    syncBroker(await useCaseContext(context, flags), request, listener),
  );
}
