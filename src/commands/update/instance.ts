import { Option } from "commander";
import { UsageError } from "../../base/errors.ts";
import { hasParameters } from "../../catalog/parameters/input.ts";
import { update } from "../../usecases/update/update.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import type { Context } from "../cli/context.ts";
import { dryRunOption, listOption, waitOptions, yesOption } from "../flags/common.ts";
import type { Noun } from "../flags/nouns.ts";
import { type ParameterFlags, parameterOptions, readParameters, secretOption } from "../flags/parameters.ts";
import { type Named, parseNameOf } from "../flags/targets.ts";
import { type OutcomeFlags, printOutcome } from "../views/outcome.ts";
import { outputOption } from "../views/print.ts";

interface Flags extends ParameterFlags, OutcomeFlags {
  plan?: string;
  unsetParam: string[];
  yes: boolean;
}

export function updateCommand({ singular, plural, shortForms, common }: Noun): CommandSpec {
  return {
    name: singular,
    hidden: !common,
    aliases: [plural, ...shortForms],
    summary: "Change an instance's plan or parameters",
    description:
      "Change an instance's plan, where its class allows that, or some of its parameters. " +
      "What you do not name stays as it is, and no default is applied again.",
    operands: "<name>",
    options: () => [
      new Option("--plan <plan>", "Another plan of the same class"),
      ...parameterOptions,
      secretOption,
      listOption("--unset-param <name>", "A parameter to remove"),
      ...waitOptions,
      yesOption,
      dryRunOption(),
      outputOption,
    ],
    examples: [
      [
        "Move to a larger plan, and wait until the broker has done it",
        "update instance db --plan large --wait",
      ],
      ["Change one parameter and remove another", "update instance db -p storageGB=50 --unset-param backup"],
    ],
    run: (context, name: string, flags: Flags) => run(parseNameOf(singular, name), flags, context),
  };
}

async function run(target: Named, flags: Flags, context: Context): Promise<void> {
  const parameters = await readParameters(flags, context);
  const request = {
    target,
    plan: flags.plan || undefined,
    parameters,
    unset: flags.unsetParam.map((each) => each.trim()),
  };
  if (request.plan === undefined && request.unset.length === 0 && !hasParameters(parameters)) {
    throw new UsageError("nothing to change was named", {
      advice: [{ say: "Give --plan, --param, --params-json, --params-file, --secret or --unset-param." }],
    });
  }
  const both = parameters.assignments.find((assignment) => request.unset.includes(assignment.name));
  if (both !== undefined) throw new UsageError(`the parameter ${both.name} is both set and unset`);

  await printOutcome(context, flags, update, request);
}
