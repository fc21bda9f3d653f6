import { syncBroker } from "../../usecases/catalog/sync-broker.ts";
import type { CommandSpec } from "../cli/command-spec.ts";
import { dryRunOption, type ScopeFlag, scopeOption, waitOptions, yesOption } from "../flags/common.ts";
import { type OutcomeFlags, printOutcome } from "../views/outcome.ts";
import { outputOption } from "../views/print.ts";

type Flags = OutcomeFlags & { scope: ScopeFlag };

export const syncBrokerCommand: CommandSpec = {
  name: "broker",
  summary: "Fetch a broker's catalog again",
  description:
    "Ask the controller to fetch a broker's classes and plans now. Where the catalog is on a platform, as on BTP and Cloud Foundry, publish it for those who may not read the credentials, and say what changed. Stored settings are kept.",
  operands: ["<name>", "The name of the broker"],
  options: () => [scopeOption("all"), dryRunOption(), yesOption, outputOption, ...waitOptions],
  examples: [
    ["Pick up a broker's new plans", "sync broker acme --wait"],
    ["Publish a Cloud Foundry space's marketplace", "sync broker dev --operator cf"],
  ],
  async run(context, name: string, flags: Flags) {
    const request = { name, scope: flags.scope, explicitNamespace: context.globals().namespace };
    await printOutcome(context, flags, syncBroker, request);
  },
};
