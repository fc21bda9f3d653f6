import type { Command } from "commander";
import { addAdopt } from "./adopt.ts";
import { addBind } from "./bind.ts";
import { addCompletion } from "./completion/command.ts";
import { addCreateClass } from "./create/class.ts";
import { addCreatePlan } from "./create/plan.ts";
import { addDeprovision } from "./deprovision.ts";
import { addDeregister } from "./deregister.ts";
import { addDescribeClass } from "./describe/class.ts";
import { addDescribeOrphan } from "./describe/orphan.ts";
import { addDescribePlan } from "./describe/plan.ts";
import { addDescribeServices } from "./describe/services.ts";
import { addDoctor } from "./doctor.ts";
import { addForgetOrphan } from "./forget/orphan.ts";
import { addGetClasses } from "./get/classes.ts";
import { addGetDefaults } from "./get/defaults.ts";
import { addGetOrphans } from "./get/orphans.ts";
import { addGetPlans } from "./get/plans.ts";
import { addGetServices } from "./get/services.ts";
import { addGetTypes } from "./get/types.ts";
import { addHelp, addOptions } from "./help.ts";
import { addInstallPlugin } from "./install-plugin.ts";
import { addManifests } from "./manifests.ts";
import { addMarketplace } from "./marketplace.ts";
import { addProvision } from "./provision.ts";
import { addPurgeOrphan } from "./purge/orphan.ts";
import { addRegister } from "./register.ts";
import { addResolve } from "./resolve.ts";
import { addRetry } from "./retry.ts";
import { addSetClass } from "./set/class.ts";
import { addSetDefaultPlan } from "./set/default-plan.ts";
import { addSetDefaults } from "./set/defaults.ts";
import { addSetDeletionPolicy } from "./set/deletion-policy.ts";
import { addSetPlan } from "./set/plan.ts";
import { addSetRetryPolicy, addUnsetRetryPolicy } from "./set/retry-policy.ts";
import type { Context } from "./shared/context.ts";
import { addSyncBroker } from "./sync/broker.ts";
import { addTouchInstance } from "./touch/instance.ts";
import { addUnbind } from "./unbind.ts";
import { addUnsetDefaultPlan } from "./unset/default-plan.ts";
import { addUpdateInstance } from "./update/instance.ts";
import { addVersion } from "./version.ts";
import { addWait } from "./wait.ts";

type Adder = (parent: Command, context: Context) => void;

/**
 * Every command, grouped and ordered as the help shows them. Defining them all would be a third of our
 * start-up, so a verb gets its subcommands only if `isWanted` accepts one of its names.
 */
export function addCommands(program: Command, context: Context, isWanted: (word: string) => boolean): void {
  const verb = (names: string, summary: string, adders: Adder[]): Adder => {
    const [name = "", ...aliases] = names.split("|");
    return () => {
      const command = program.command(name).aliases(aliases).summary(summary);
      if ([name, ...aliases].some(isWanted)) for (const add of adders) add(command, context);
    };
  };
  const group = (heading: string, adders: Adder[]): void => {
    program.commandsGroup(heading);
    for (const add of adders) add(program, context);
  };

  group("Find and inspect", [
    addMarketplace,
    verb("get", "List brokers, classes, plans, types, instances, bindings or orphans", [
      addGetServices,
      addGetClasses,
      addGetPlans,
      addGetTypes,
      addGetDefaults,
      addGetOrphans,
    ]),
    verb("describe", "Show a broker, class, plan, instance, binding or orphan in detail", [
      addDescribeServices,
      addDescribeClass,
      addDescribePlan,
      addDescribeOrphan,
    ]),
  ]);
  group("Use a service", [
    addProvision,
    addBind,
    verb("update", "Change an instance's plan or parameters", [addUpdateInstance]),
    addResolve,
    addWait,
    addUnbind,
    addDeprovision,
    addAdopt,
  ]);
  group("When something is stuck", [
    addDoctor,
    addRetry,
    verb("touch", "Make the controller look at an instance again", [addTouchInstance]),
    verb("purge", "Delete an abandoned service at its broker", [addPurgeOrphan]),
    verb("forget", "Close the record of an abandoned service", [addForgetOrphan]),
  ]);
  group("Run the catalog", [
    addRegister,
    addDeregister,
    verb("sync|relist", "Fetch a broker's catalog again", [addSyncBroker]),
    verb("create", "Copy a class or a plan", [addCreateClass, addCreatePlan]),
    verb("set", "Set a default or a policy", [
      addSetDefaultPlan,
      addSetClass,
      addSetPlan,
      addSetDefaults,
      addSetDeletionPolicy,
      addSetRetryPolicy,
    ]),
    verb("unset", "Remove a default or a policy", [addUnsetDefaultPlan, addUnsetRetryPolicy]),
    verb("manifests", "Print roles and an admission policy to apply", [addManifests]),
  ]);
  group("This program", [
    addVersion,
    verb("install", "Install this program as a kubectl plugin", [addInstallPlugin]),
    addCompletion,
    addOptions,
    addHelp,
  ]);
}
