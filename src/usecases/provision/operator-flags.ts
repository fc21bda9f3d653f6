// Which operator takes which of the flags that operators add to `provision` and `bind`.

import { UsageError } from "../../base/errors.ts";
import { valueAt } from "../../base/values.ts";
import type { OperatorFlag, OwnFlags } from "../../operators/interface/provisioning.ts";
import { isUnsupported } from "../../operators/interface/unsupported.ts";
import type { Operator, Resource } from "../../operators/operator.ts";

export type FlaggedCapability = "provisioning" | "binding";

export function flagsOf(operator: Operator, capability: FlaggedCapability): OperatorFlag[] {
  const offered = operator[capability];
  return isUnsupported(offered) ? [] : offered.flags;
}

export function takesFlag(operator: Operator, capability: FlaggedCapability, name: string): boolean {
  return flagsOf(operator, capability).some((flag) => flag.name === name);
}

/** Lines of `describe`, as label and value, for the fields that these flags set. */
export function describeFlaggedFields({ operator, kind, object }: Resource): [string, string][] {
  const flags = flagsOf(operator, kind.role === "binding" ? "binding" : "provisioning");
  return flags.flatMap(({ field }): [string, string][] => {
    const value = field && valueAt(object.spec, field.path);
    const text = value === true ? "yes" : value;
    return field && typeof text === "string" && text !== "" ? [[field.label, text]] : [];
  });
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
