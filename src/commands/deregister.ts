import type { Command } from "commander";
import { supported } from "../operators/interface/unsupported.ts";
import { deregister } from "../usecases/deregister/deregister.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import { runRemoval } from "./cli/run-removal.ts";
import { type ScopeFlag, scopeOption } from "./flags/common.ts";
import { checkRemovalFlags, type RemovalFlags, removalOptions, removalRequest } from "./flags/removal.ts";
import { chosenOperators } from "./flags/targets.ts";

interface Flags extends RemovalFlags {
  scope: ScopeFlag;
}

export const deregisterCommand: CommandSpec = {
  name: "deregister",
  summary: "Remove a broker, with its classes and plans",
  description:
    "Remove a broker, with its classes and plans. Its instances stay, but can no longer be changed or deleted; they are named first.",
  operands: "<name>",
  options: () => [scopeOption("namespace"), ...removalOptions],
  examples: [
    ["See which instances it would strand", "deregister acme --scope cluster --dry-run"],
    ["Remove it", "deregister acme --scope cluster --wait"],
  ],
  run(context, name: string, flags: Flags, command: Command) {
    checkRemovalFlags(context, command, [name]);
    const operators = chosenOperators(context);
    if (operators.length === 1) for (const { catalog } of operators) supported(catalog);
    return runRemoval(context, flags, deregister, { ...removalRequest(flags), name, scope: flags.scope });
  },
};
