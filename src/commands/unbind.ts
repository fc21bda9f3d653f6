import type { Command } from "commander";
import { nounFor } from "../engine/locate.ts";
import { supported } from "../operators/interface/unsupported.ts";
import { abandonStuck } from "../usecases/abandon/abandon-stuck.ts";
import { unbind } from "../usecases/unbind/unbind.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import { runRemoval } from "./cli/run-removal.ts";
import { emptyValue, listOption } from "./flags/common.ts";
import {
  bulkOptions,
  checkRemovalFlags,
  type RemovalFlags,
  removalOptions,
  removalRequest,
  stuckRequest,
} from "./flags/removal.ts";
import { chosenOperators, type Named, parseTargets } from "./flags/targets.ts";

interface Flags extends RemovalFlags {
  name: string[];
}

export const unbindCommand: CommandSpec = {
  name: "unbind",
  summary: "Revoke credentials, and delete their Secret",
  description: "Remove every binding of the instances, or only those given by --name or a selector.",
  operands: "[instances...]",
  options: () => [
    listOption("--name <binding>", "The bindings to remove"),
    ...removalOptions,
    ...bulkOptions,
  ],
  examples: [
    ["Every binding of an instance", "unbind db --wait"],
    ["One binding", "unbind --name shop-db"],
    [
      "Administrators: drop a binding, and keep its Secret for the pods",
      "unbind --name shop-db --abandon --keep-secret",
    ],
  ],
  run(context, args: string[], flags: Flags, command: Command) {
    // An unset variable in a script must not widen one binding to all of the instance's.
    if (command.getOptionValueSource("name") === "cli" && flags.name.length === 0) throw emptyValue("--name");
    checkRemovalFlags(context, command, [...args, ...flags.name]);
    const operators = chosenOperators(context);
    if (operators.length === 1) for (const { binding } of operators) supported(binding);
    if (flags.stuck) return runRemoval(context, flags, abandonStuck, stuckRequest(flags, "binding"));
    const targets = parseTargets(args, "instance");
    const isBinding = ({ word }: Named): boolean => nounFor(operators, word) === "binding";
    const names = [...flags.name, ...targets.filter(isBinding).map(({ name }) => name)];
    return runRemoval(context, flags, unbind, {
      ...removalRequest(flags),
      instances: targets.filter((target) => !isBinding(target)),
      bindings: parseTargets(
        names.map((name) => `binding/${name}`),
        "binding",
      ),
    });
  },
};
