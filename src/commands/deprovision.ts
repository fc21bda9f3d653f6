import type { Command } from "commander";
import { inNamespace, svcat } from "../base/advice.ts";
import { UsageError } from "../base/errors.ts";
import { sourcesFor } from "../engine/locate.ts";
import { abandonStuck } from "../usecases/abandon/abandon-stuck.ts";
import { deprovision } from "../usecases/deprovision/deprovision.ts";
import { type RemovalRequest, repeatedFlags } from "../usecases/removal/remove.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import type { Context } from "./cli/context.ts";
import { runRemoval } from "./cli/run-removal.ts";
import { booleanOption } from "./flags/common.ts";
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
  cascade: boolean;
}

export const deprovisionCommand: CommandSpec = {
  name: "deprovision",
  summary: "Delete instances, and the services behind them",
  description:
    "Have the broker delete each instance and its data. A retained instance loses only its object. Other kinds are named as KIND/NAME, such as queue/orders. With a selector or --all you are shown the objects and asked, so a script needs -y.",
  operands: "[names...]",
  options: () => [
    booleanOption(
      "--cascade",
      "Its bindings too: unbound, or with --abandon abandoned; --stuck never takes a live one",
      false,
    ),
    booleanOption("--all", "Every instance of the namespace, in place of names", false),
    ...removalOptions,
    ...bulkOptions,
  ],
  examples: [
    ["Unbind it, delete it, and wait until it is gone", "deprovision db --cascade --wait"],
    ["Remove a preview environment", "deprovision -l preview=pr-42 --cascade --wait"],
    [
      "Administrators: let go of an instance whose broker is dead",
      'deprovision db --abandon --cascade --reason "broker shut down"',
    ],
    ["Administrators: free a namespace that stays Terminating", "deprovision --abandon --stuck -n shop"],
  ],
  run(context, names: string[], flags: Flags, command: Command) {
    checkRemovalFlags(context, command, names);
    if (flags.stuck) return runRemoval(context, flags, abandonStuck, stuckRequest(flags));
    const targets = parseTargets(names, "instance");
    const request = { ...removalRequest(flags), targets, cascade: flags.cascade };
    for (const target of targets) checkKind(context, target, request);
    return runRemoval(context, flags, deprovision, request);
  },
};

function checkKind(context: Context, { word, name }: Named, request: RemovalRequest): void {
  const role = sourcesFor(chosenOperators(context), word)[0]?.kind.role;
  if (role === "binding" || role === "broker") {
    const instead = svcat(
      ...(role === "binding" ? ["unbind", "--name", name] : ["deregister", name]),
      ...inNamespace(context.globals().namespace || undefined),
      ...repeatedFlags({ ...request, keepSecrets: request.keepSecrets && role === "binding" }),
    );
    throw new UsageError(`deprovision does not remove a ${role}`, {
      advice: [{ say: "Use:", run: instead }],
    });
  }
  if (role === "environment" && !request.abandon) {
    throw new UsageError(`deleting a ${word} may delete every service in it, so that is left to kubectl`);
  }
}
