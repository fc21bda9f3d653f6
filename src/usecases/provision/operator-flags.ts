// Which operator takes which of the flags that operators add to `provision` and `bind`.

import { UsageError } from "../../base/errors.ts";
import type { OperatorFlag, OwnFlags } from "../../operators/interface/provisioning.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Operator } from "../../operators/operator.ts";

export type FlaggedCapability = "provisioning" | "binding";

export function flagsOf(operator: Operator, capability: FlaggedCapability): OperatorFlag[] {
  const offered = operator[capability];
  return isUnsupported(offered) ? [] : offered.flags;
}

export function takesFlag(operator: Operator, capability: FlaggedCapability, name: string): boolean {
  return flagsOf(operator, capability).some((flag) => flag.name === name);
}

export function refuseForeignFlags(operator: Operator, capability: FlaggedCapability, given: OwnFlags): void {
  const foreign = Object.keys(given).find((name) => !takesFlag(operator, capability, name));
  if (foreign !== undefined) throw flagOfNoUse(`--${foreign}`, operator);
}

export function flagOfNoUse(flag: string, operator: Operator): UsageError {
  return new UsageError(`${flag} does not apply to ${operator.title}`, {
    advice: [{ say: "Leave it out." }],
  });
}
