// The flags that operators add to `provision` and `bind`.

import { type Command, Option } from "commander";
import { groupBy } from "../../base/group-by.ts";
import type { OwnFlags } from "../../operators/interface/provisioning.ts";
import { operators } from "../../operators/registry.ts";
import { type FlaggedCapability, flagsOf } from "../../usecases/provision/operator-flags.ts";

/** Operators may share a flag. */
export function operatorOptions(capability: FlaggedCapability): Option[] {
  const flags = operators.flatMap((operator) => flagsOf(operator, capability));
  return [...groupBy(flags, ({ name }) => name)].map(
    ([name, [{ value, description }]]) =>
      new Option(value === undefined ? `--${name}` : `--${name} <${value}>`, description),
  );
}

export function givenOperatorFlags(command: Command, capability: FlaggedCapability): OwnFlags {
  const entries = operatorOptions(capability).map((option) => [
    option.name(),
    String(command.getOptionValue(option.attributeName()) || ""),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => value !== ""));
}
