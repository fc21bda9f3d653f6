import { Option } from "commander";
import { booleanOption, type ScopeFlag, scopeOption } from "./common.ts";

export const brokerOption = new Option("-b, --broker <name>", "Only what this broker offers");

export function classOption(description = "The class that the plan belongs to"): Option {
  return new Option("-c, --class <name>", description);
}

/** The flags that say which of several classes or plans a name means. */
export function nameOptions(scope: ScopeFlag = "all"): Option[] {
  return [
    brokerOption,
    scopeOption(scope),
    booleanOption("-k, --kube-name", "Read names as Kubernetes names", false),
  ];
}

export const typeFilterOption = new Option("--type <type>", "Only what has this type or tag, such as mysql");

export const showInactiveOption = booleanOption(
  "--show-inactive",
  "Also show what its broker has withdrawn",
  false,
);
