import type { Command } from "commander";
import { UsageError } from "../base/errors.ts";
import { sourcesFor } from "../engine/locate.ts";
import { checkObjectName } from "../k8s/names.ts";
import type { OwnFlags } from "../operators/interface/provisioning.ts";
import { operators } from "../operators/registry.ts";
import { bind } from "../usecases/bind/bind.ts";
import type { Context } from "./cli/context.ts";
import { withExamples } from "./cli/examples.ts";
import { useCaseContext } from "./cli/use-case-context.ts";
import { addWaitFlags, dryRunOption, repeatedOption } from "./flags/common.ts";
import { addOperatorFlags } from "./flags/operator.ts";
import {
  addParameterFlags,
  type ParameterFlags,
  readParameters,
  readTransforms,
  secretOption,
} from "./flags/parameters.ts";
import { type Named, parseTargets } from "./flags/targets.ts";
import { type OutcomeFlags, printOutcome, toOutcomeOptions } from "./views/outcome.ts";
import { outputOption } from "./views/print.ts";

interface Flags extends ParameterFlags, OutcomeFlags {
  name?: string;
  secretName?: string;
  secretTransform: string[];
}

export function addBind(parent: Command, context: Context): void {
  const command = parent
    .command("bind")
    .argument("<instance>")
    .summary("Get credentials for an instance, in a Secret")
    .description(
      "Create a binding: the broker issues credentials for the instance, and they are stored in a new Secret. " +
        "A Secret name that is taken is refused. Running the same command again changes nothing.",
    )
    .option("--name <name>", "The name of the binding; the instance's if not given")
    .option("--secret-name <name>", "The name of the Secret; the binding's if not given")
    .addOption(
      repeatedOption(
        "--secret-transform <transforms>",
        "Changes to the Secret's keys, as JSON, YAML or @FILE; [] for none",
      ),
    );
  addParameterFlags(command).addOption(secretOption());
  const ownFlags = addOperatorFlags(command, "binding");
  addWaitFlags(command)
    .addOption(dryRunOption())
    .addOption(outputOption())
    .action((operand: string, flags: Flags) => run(operand, flags, ownFlags(), context));
  withExamples(command, [
    ["Put the credentials of db in the Secret db", "bind db --wait"],
    ["Get a second set, for reading only", "bind db --name reports -p role=reader"],
    [
      "Rename a key for an application that expects another",
      "bind db --secret-transform 'renameKey: {from: host, to: DB_HOST}'",
    ],
  ]);
}

async function run(operand: string, flags: Flags, ownFlags: OwnFlags, context: Context): Promise<void> {
  const [target] = parseTargets([operand], "instance") as [Named];
  if (!sourcesFor(operators, target.word).some(({ kind }) => kind.role === "instance")) {
    throw new UsageError(`only an instance can be bound, and ${operand} is not one`);
  }
  const name = flags.name || target.name;
  const secretName = flags.secretName || name;
  checkObjectName(name, "binding");
  checkObjectName(secretName, "Secret");
  if (flags.secretTransform.filter((value) => value === "@-").length + Number(flags.paramsFile === "-") > 1) {
    throw new UsageError("only one flag can read the standard input", {
      advice: [{ say: "Put the other in a file." }],
    });
  }
  const parameters = await readParameters(flags, context);
  const secretTransforms = await readTransforms(flags.secretTransform, context);
  const request = {
    target,
    name,
    secretName,
    parameters,
    secretTransforms,
    flags: ownFlags,
    ...toOutcomeOptions(flags),
  };
  await printOutcome(context, flags, async (listener) =>
    bind(await useCaseContext(context), request, listener),
  );
}
