import type { Command } from "commander";
import { adoptCommand } from "../adopt.ts";
import { bindCommand } from "../bind.ts";
import { completionCommand } from "../completion/command.ts";
import { createClassCommand, createPlanCommand } from "../create.ts";
import { deprovisionCommand } from "../deprovision.ts";
import { deregisterCommand } from "../deregister.ts";
import { describeClassCommand } from "../describe/class.ts";
import { describeOrphanCommand } from "../describe/orphan.ts";
import { describePlanCommand } from "../describe/plan.ts";
import { describeServicesCommand } from "../describe/services.ts";
import { doctorCommand } from "../doctor.ts";
import { nouns, resources } from "../flags/nouns.ts";
import { forgetOrphanCommand } from "../forget/orphan.ts";
import { getClassesCommand } from "../get/classes.ts";
import { getDefaultsCommand } from "../get/defaults.ts";
import { getOrphansCommand } from "../get/orphans.ts";
import { getPlansCommand } from "../get/plans.ts";
import { getServicesCommand } from "../get/services.ts";
import { getTypesCommand } from "../get/types.ts";
import { helpCommand, optionsCommand } from "../help.ts";
import { installPluginCommand } from "../install-plugin.ts";
import { guardCommand, rbacCommand } from "../manifests.ts";
import { marketplaceCommand } from "../marketplace.ts";
import { moveCommand } from "../move.ts";
import { provisionCommand } from "../provision.ts";
import { purgeOrphanCommand } from "../purge/orphan.ts";
import { registerCommand } from "../register.ts";
import { resolveCommand } from "../resolve.ts";
import { retryCommand } from "../retry.ts";
import { rotateCommand } from "../rotate.ts";
import { setClassCommand, setPlanCommand } from "../set/class-and-plan.ts";
import { setDefaultPlanCommand, unsetDefaultPlanCommand } from "../set/default-plan.ts";
import { setDefaultsCommand } from "../set/defaults.ts";
import { setDeletionPolicyCommand } from "../set/deletion-policy.ts";
import { setRetryPolicyCommand, unsetRetryPolicyCommand } from "../set/retry-policy.ts";
import { syncBrokerCommand } from "../sync/broker.ts";
import { touchInstanceCommand } from "../touch/instance.ts";
import { unbindCommand } from "../unbind.ts";
import { updateBrokerCommand } from "../update/broker.ts";
import { updateCommand } from "../update/instance.ts";
import { usageCommand } from "../usage/command.ts";
import { versionCommand } from "../version.ts";
import { waitCommand } from "../wait.ts";
import { addCommand, type CommandSpec } from "./command-spec.ts";
import type { Context } from "./context.ts";
import { withFailureResults, withResults } from "./results.ts";

/** A command that only leads to others. */
interface Parent extends Pick<CommandSpec, "name" | "aliases" | "summary"> {
  subcommands: CommandSpec[];
}

function verb(name: string, summary: string, subcommands: CommandSpec[]): Parent {
  return { name, summary, subcommands };
}

/** Every command, grouped and ordered as the help shows them. */
const groups: Record<string, (CommandSpec | Parent)[]> = {
  "Find and inspect": [
    marketplaceCommand,
    verb("get", "List brokers, classes, plans, types, instances, bindings, resources or orphans", [
      ...[...nouns, resources].map(getServicesCommand),
      getClassesCommand,
      getPlansCommand,
      getTypesCommand,
      getDefaultsCommand,
      getOrphansCommand,
    ]),
    verb("describe", "Show a broker, class, plan, instance, binding, resource or orphan in detail", [
      ...[...nouns, resources].map(describeServicesCommand),
      describeClassCommand,
      describePlanCommand,
      describeOrphanCommand,
    ]),
    usageCommand,
  ],
  "Use a service": [
    withFailureResults(provisionCommand),
    withFailureResults(bindCommand),
    verb("update", "Change an instance's plan or parameters, or a broker's address or login", [
      ...nouns.filter(({ role }) => role === "instance").map(updateCommand),
      updateBrokerCommand,
    ]),
    resolveCommand,
    withResults(waitCommand),
    withResults(rotateCommand),
    withResults(moveCommand),
    withResults(unbindCommand),
    withResults(deprovisionCommand),
    adoptCommand,
  ],
  "When something is stuck": [
    doctorCommand,
    retryCommand,
    verb("touch", "Make the controller look at an instance again", [touchInstanceCommand]),
    verb("purge", "Delete an abandoned service at its broker", [purgeOrphanCommand]),
    verb("forget", "Close the record of an abandoned service", [forgetOrphanCommand]),
  ],
  "Run the catalog": [
    registerCommand,
    deregisterCommand,
    {
      name: "sync",
      summary: "Fetch a broker's catalog again",
      aliases: ["relist"],
      subcommands: [syncBrokerCommand],
    },
    verb("create", "Copy a class or a plan", [createClassCommand, createPlanCommand]),
    verb("set", "Set a default or a policy", [
      withResults(setDefaultPlanCommand),
      withResults(setClassCommand),
      withResults(setPlanCommand),
      withResults(setDefaultsCommand),
      setDeletionPolicyCommand,
      setRetryPolicyCommand,
    ]),
    verb("unset", "Remove a default or a policy", [
      withResults(unsetDefaultPlanCommand),
      unsetRetryPolicyCommand,
    ]),
    verb("manifests", "Print roles and an admission policy to apply", [guardCommand, rbacCommand]),
  ],
  "This program": [
    versionCommand,
    verb("install", "Install this program as a kubectl plugin", [installPluginCommand]),
    completionCommand,
    optionsCommand,
    helpCommand,
  ],
};

/** Defining every command would be a third of our start-up, so those that `argv` cannot reach are left out. */
export function addCommands(program: Command, context: Context, argv?: readonly string[]): void {
  const [first, second] = argv ?? [];
  const named =
    first === "help"
      ? undefined
      : Object.values(groups)
          .flat()
          .find((entry) => answersTo(entry, first));
  for (const [heading, entries] of Object.entries(groups)) {
    program.commandsGroup(heading);
    for (const entry of entries.filter((entry) => named === undefined || entry === named)) {
      if ("run" in entry) {
        addCommand(program, entry, context);
        continue;
      }
      const { name, summary, aliases = [], subcommands } = entry;
      const parent = program.command(name).aliases(aliases).summary(summary);
      if (argv && !argv.some((word) => answersTo(entry, word))) continue;
      const only = named && subcommands.find((spec) => answersTo(spec, second));
      for (const spec of only ? [only] : subcommands) addCommand(parent, spec, context);
    }
  }
}

function answersTo({ name, aliases = [] }: CommandSpec | Parent, word = ""): boolean {
  return name === word || aliases.includes(word);
}
