import { type Command, Option } from "commander";
import { UsageError } from "../base/errors.ts";
import { sourcesFor } from "../engine/locate.ts";
import { checkNamespaceName, checkObjectName } from "../k8s/names.ts";
import { operators } from "../operators/registry.ts";
import { bind } from "../usecases/bind/bind.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import { countOption, dryRunOption, repeatedOption, waitOptions } from "./flags/common.ts";
import { labelOption, readLabels } from "./flags/labels.ts";
import { givenOperatorFlags, operatorOptions } from "./flags/operator.ts";
import {
  type ParameterFlags,
  parameterOptions,
  readParameters,
  readTransforms,
  secretOption,
} from "./flags/parameters.ts";
import { backoffOption, checkRetryFlags } from "./flags/retry.ts";
import { type Named, parseTargets } from "./flags/targets.ts";
import { type OutcomeFlags, printOutcome } from "./views/outcome.ts";
import { outputOption } from "./views/print.ts";

interface Flags extends ParameterFlags, OutcomeFlags {
  name?: string;
  secretName?: string;
  instanceNamespace?: string;
  secretTransform: string[];
  label: string[];
  maxRetries?: number;
  backoff?: number;
}

export const bindCommand: CommandSpec = {
  name: "bind",
  summary: "Get credentials for an instance, in a Secret",
  description:
    "Create a binding: the broker issues credentials for the instance, and they are stored in a new Secret. " +
    "A Secret name that is taken is refused. Running the same command again changes nothing.",
  operands: "<instance>",
  options: () => [
    new Option("--name <name>", "The name of the binding; the instance's if not given"),
    new Option("--secret-name <name>", "The name of the Secret; the binding's if not given"),
    new Option(
      "--instance-namespace <namespace>",
      "The instance's namespace, where the operator can bind from another",
    ),
    repeatedOption(
      "--secret-transform <transforms>",
      "Changes to the Secret's keys, as JSON, YAML or @FILE; [] for none",
    ),
    ...parameterOptions,
    secretOption,
    labelOption,
    ...operatorOptions("binding"),
    countOption("--max-retries <count>", "While waiting, try a failed bind again this many times"),
    backoffOption(),
    ...waitOptions,
    dryRunOption(),
    outputOption,
  ],
  examples: [
    ["Put the credentials of db in the Secret db", "bind db --wait"],
    ["Get a second set, for reading only", "bind db --name reports -p role=reader"],
    [
      "Rename a key for an application that expects another",
      "bind db --secret-transform 'renameKey: {from: host, to: DB_HOST}'",
    ],
  ],
  async run(context, operand: string, flags: Flags, command: Command) {
    const [target] = parseTargets([operand], "instance") as [Named];
    if (!sourcesFor(operators, target.word).some(({ kind }) => kind.role === "instance")) {
      throw new UsageError(`only an instance can be bound, and ${operand} is not one`);
    }
    const name = flags.name || target.name;
    const secretName = flags.secretName || name;
    checkRetryFlags(flags, flags.wait);
    const labels = readLabels(flags.label);
    checkObjectName(name, "binding");
    checkObjectName(secretName, "Secret");
    const instanceNamespace = flags.instanceNamespace || undefined;
    if (instanceNamespace !== undefined) checkNamespaceName(instanceNamespace);
    if (
      flags.secretTransform.filter((value) => value === "@-").length + Number(flags.paramsFile === "-") >
      1
    ) {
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
      instanceNamespace,
      parameters,
      secretTransforms,
      labels,
      maxRetries: flags.maxRetries,
      backoff: flags.backoff,
      flags: givenOperatorFlags(command, "binding"),
    };
    await printOutcome(context, flags, bind, request);
  },
};
