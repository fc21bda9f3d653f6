// The flags that operators add to `provision` and `bind`.

import { type Command, Option } from "commander";
import { UsageError } from "../../base/errors.ts";
import type { OperatorFlag, OwnFlags } from "../../operators/interface/provisioning.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";
import { operators } from "../../operators/registry.ts";

type Capability = "provisioning" | "binding";

export function flagsOf(operator: Operator, capability: Capability): OperatorFlag[] {
  const offered = operator[capability];
  return isUnsupported(offered) ? [] : offered.flags;
}

export function takesFlag(operator: Operator, capability: Capability, name: string): boolean {
  return flagsOf(operator, capability).some((flag) => flag.name === name);
}

/** Returns the function that reads those of them that were given. */
export function addOperatorFlags(command: Command, capability: Capability): () => OwnFlags {
  const options = new Map<string, Option>();
  for (const { name, value, description } of operators.flatMap((operator) => flagsOf(operator, capability))) {
    if (options.has(name)) continue;
    const option = new Option(`--${name} <${value}>`, description);
    options.set(name, option);
    command.addOption(option);
  }
  return () =>
    Object.fromEntries(
      [...options]
        .map(([name, option]) => [name, command.getOptionValue(option.attributeName())])
        .filter(([, value]) => value),
    );
}

export function refuseForeignFlags(operator: Operator, capability: Capability, given: OwnFlags): void {
  const foreign = Object.keys(given).find((name) => !takesFlag(operator, capability, name));
  if (foreign !== undefined) throw flagOfNoUse(`--${foreign}`, operator);
}

export function flagOfNoUse(flag: string, operator: Operator): UsageError {
  return new UsageError(`${flag} does not apply to ${operator.title}`, {
    advice: [{ say: "Leave it out." }],
  });
}
