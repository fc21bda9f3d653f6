// The flags that operators add to `provision` and `bind`.

import { type Command, Option } from "commander";
import type { OwnFlags } from "../../operators/interface/provisioning.ts";
import { operators } from "../../operators/registry.ts";
import { type FlaggedCapability, flagsOf } from "../../usecases/provision/operator-flags.ts";

/** Returns the function that reads those of them that were given. */
export function addOperatorFlags(command: Command, capability: FlaggedCapability): () => OwnFlags {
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
