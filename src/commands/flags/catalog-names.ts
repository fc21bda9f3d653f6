import { type Command, Option } from "commander";
import { booleanOption, type ScopeFlag, scopeOption } from "./common.ts";

export function brokerOption(): Option {
  return new Option("-b, --broker <name>", "Only what this broker offers");
}

export function classOption(description = "The class that the plan belongs to"): Option {
  return new Option("-c, --class <name>", description);
}

/** The flags that say which of several classes or plans a name means. */
export function addNameFlags(command: Command, scope: ScopeFlag = "all"): Command {
  return command
    .addOption(brokerOption())
    .addOption(scopeOption(scope))
    .addOption(booleanOption("-k, --kube-name", "Read names as Kubernetes names", false));
}

export function typeFilterOption(): Option {
  return new Option("--type <type>", "Only what has this type or tag, such as mysql");
}

export function showInactiveOption(): Option {
  return booleanOption("--show-inactive", "Also show what its broker has withdrawn", false);
}
