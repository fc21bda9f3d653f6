import { touch } from "../../usecases/update/update.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { dryRunOption, waitOptions } from "../flags/common.ts";
import { parseNameOf } from "../flags/targets.ts";
import { type OutcomeFlags, printOutcome } from "../views/outcome.ts";
import { outputOption } from "../views/print.ts";

export const touchInstanceCommand: CommandSpec = {
  name: "instance",
  aliases: ["instances", "inst"],
  summary: "Make the controller look at an instance again",
  description:
    "Make the controller send an instance to its broker again: a failed provision is tried once more, " +
    "and a provisioned instance gets an update, with the present contents of its parameter Secrets.",
  operands: "<name>",
  options: () => [...waitOptions, dryRunOption(), outputOption],
  examples: [["Pass on a change to a parameter Secret", "touch instance db --wait"]],
  run: (context, name: string, flags: OutcomeFlags) =>
    printOutcome(context, flags, touch, { target: parseNameOf("instance", name) }),
};
