import type { Command } from "commander";
import { supported } from "../../operators/interface/unsupported.ts";
import { argumentsFor } from "../../operators/shared/naming.ts";
import { change } from "../../usecases/update/change.ts";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { addWaitFlags, dryRunOption } from "../flags/common.ts";
import { parseNameOf, requireTarget } from "../flags/targets.ts";
import { finish, type OutcomeFlags } from "../shared/outcome.ts";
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
    .action((name: string, flags: OutcomeFlags) => touch(name, flags, context));
  withExamples(command, [["Pass on a change to a parameter Secret", "touch instance db --wait"]]);
}

async function touch(name: string, flags: OutcomeFlags, context: Context): Promise<void> {
  const session = await context.session();
  const resource = await requireTarget(context, parseNameOf("instance", name));
  const { touch: touching } = supported(resource.operator.provisioning);
  const procedure = supported(touching, argumentsFor(resource))(resource, session);
  const { object } = await change(session, resource, procedure, flags);
  await finish(context, flags, { resource: { ...resource, object }, result: "touched" });
}
