import type { Command } from "commander";
import { addAdopt } from "../adopt.ts";
import { addBind } from "../bind.ts";
import { addCompletion } from "../completion/command.ts";
import { addCreateClass, addCreatePlan } from "../create.ts";
import { addDeprovision } from "../deprovision.ts";
import { addDeregister } from "../deregister.ts";
import { addDescribeClass } from "../describe/class.ts";
import { addDescribeOrphan } from "../describe/orphan.ts";
import { addDescribePlan } from "../describe/plan.ts";
import { addDescribeServices } from "../describe/services.ts";
import { addDoctor } from "../doctor.ts";
import { addForgetOrphan } from "../forget/orphan.ts";
import { addGetClasses } from "../get/classes.ts";
import { addGetDefaults } from "../get/defaults.ts";
import { addGetOrphans } from "../get/orphans.ts";
import { addGetPlans } from "../get/plans.ts";
import { addGetServices } from "../get/services.ts";
import { addGetTypes } from "../get/types.ts";
import { addHelp, addOptions } from "../help.ts";
import { addInstallPlugin } from "../install-plugin.ts";
import { addManifests } from "../manifests.ts";
import { addMarketplace } from "../marketplace.ts";
import { addProvision } from "../provision.ts";
import { addPurgeOrphan } from "../purge/orphan.ts";
import { addRegister } from "../register.ts";
import { addResolve } from "../resolve.ts";
import { addRetry } from "../retry.ts";
import { addSetClass, addSetPlan } from "../set/class-and-plan.ts";
import { addSetDefaultPlan, addUnsetDefaultPlan } from "../set/default-plan.ts";
import { addSetDefaults } from "../set/defaults.ts";
import { addSetDeletionPolicy } from "../set/deletion-policy.ts";
import { addSetRetryPolicy, addUnsetRetryPolicy } from "../set/retry-policy.ts";
import { addSyncBroker } from "../sync/broker.ts";
import { addTouchInstance } from "../touch/instance.ts";
import { addUnbind } from "../unbind.ts";
import { addUpdateInstance } from "../update/instance.ts";
import { addVersion } from "../version.ts";
import { addWait } from "../wait.ts";
import type { Context } from "./context.ts";

/** `word` is the one that follows on the command line, where that is known. */
type Adder = (parent: Command, context: Context, word?: string) => void;

/** A command of its own, or one that only leads to subcommands. */
type Verb = Adder | { summary: string; aliases?: string[]; subcommands: Adder[] };

/** Every command, grouped and ordered as the help shows them. */
const groups: Record<string, Record<string, Verb>> = {
  "Find and inspect": {
    marketplace: addMarketplace,
    get: {
      summary: "List brokers, classes, plans, types, instances, bindings or orphans",
      subcommands: [addGetServices, addGetClasses, addGetPlans, addGetTypes, addGetDefaults, addGetOrphans],
    },
    describe: {
      summary: "Show a broker, class, plan, instance, binding or orphan in detail",
      subcommands: [addDescribeServices, addDescribeClass, addDescribePlan, addDescribeOrphan],
    },
  },
  "Use a service": {
    provision: addProvision,
    bind: addBind,
    update: { summary: "Change an instance's plan or parameters", subcommands: [addUpdateInstance] },
    resolve: addResolve,
    wait: addWait,
    unbind: addUnbind,
    deprovision: addDeprovision,
    adopt: addAdopt,
  },
  "When something is stuck": {
    doctor: addDoctor,
    retry: addRetry,
    touch: { summary: "Make the controller look at an instance again", subcommands: [addTouchInstance] },
    purge: { summary: "Delete an abandoned service at its broker", subcommands: [addPurgeOrphan] },
    forget: { summary: "Close the record of an abandoned service", subcommands: [addForgetOrphan] },
  },
  "Run the catalog": {
    register: addRegister,
    deregister: addDeregister,
    sync: { summary: "Fetch a broker's catalog again", aliases: ["relist"], subcommands: [addSyncBroker] },
    create: { summary: "Copy a class or a plan", subcommands: [addCreateClass, addCreatePlan] },
    set: {
      summary: "Set a default or a policy",
      subcommands: [
        addSetDefaultPlan,
        addSetClass,
        addSetPlan,
        addSetDefaults,
        addSetDeletionPolicy,
        addSetRetryPolicy,
      ],
    },
    unset: {
      summary: "Remove a default or a policy",
      subcommands: [addUnsetDefaultPlan, addUnsetRetryPolicy],
    },
    manifests: { summary: "Print roles and an admission policy to apply", subcommands: [addManifests] },
  },
  "This program": {
    version: addVersion,
    install: { summary: "Install this program as a kubectl plugin", subcommands: [addInstallPlugin] },
    completion: addCompletion,
    options: addOptions,
    help: addHelp,
  },
};

/** Defining every command would be a third of our start-up, so those that `argv` cannot reach are left out. */
export function addCommands(program: Command, context: Context, argv?: readonly string[]): void {
  const [first = "", second] = argv ?? [];
  const startsWithVerb =
    first !== "help" && Object.values(groups).some((verbs) => Object.hasOwn(verbs, first));
  for (const [heading, verbs] of Object.entries(groups)) {
    program.commandsGroup(heading);
    for (const [name, verb] of Object.entries(verbs)) {
      if (startsWithVerb && name !== first) continue;
      if (typeof verb === "function") {
        verb(program, context);
        continue;
      }
      const { summary, aliases = [], subcommands } = verb;
      const command = program.command(name).aliases(aliases).summary(summary);
      if (argv && ![name, ...aliases].some((word) => argv.includes(word))) continue;
      for (const add of subcommands) add(command, context, startsWithVerb ? second : undefined);
    }
  }
}
