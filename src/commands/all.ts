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

/** Every command, grouped and ordered as the help shows them. */
export function addCommands(program: Command, context: Context): void {
  const verb = (name: string, summary: string): Command => program.command(name).summary(summary);

  program.commandsGroup("Find and inspect:");
  addMarketplace(program, context);
  const get = verb("get", "List brokers, classes, plans, types, instances, bindings or orphans");
  const describe = verb("describe", "Show one of them in detail");

  program.commandsGroup("Use a service:");
  addProvision(program, context);
  addBind(program, context);
  addUpdateInstance(verb("update", "Change an instance's plan or parameters"), context);
  addResolve(program, context);
  addWait(program, context);
  addUnbind(program, context);
  addDeprovision(program, context);
  addAdopt(program, context);

  program.commandsGroup("When something is stuck:");
  addDoctor(program, context);
  addRetry(program, context);
  addTouchInstance(verb("touch", "Make the controller look at an instance again"), context);
  const purge = verb("purge", "Delete an abandoned service at its broker");
  const forget = verb("forget", "Close the record of an abandoned service");

  program.commandsGroup("Run the catalog:");
  addRegister(program, context);
  addDeregister(program, context);
  const sync = verb("sync", "Fetch a broker's catalog again").alias("relist");
  const create = verb("create", "Copy a class or a plan");
  const set = verb("set", "Set a default or a policy");
  const unset = verb("unset", "Remove a default or a policy");
  addManifests(verb("manifests", "Print roles and an admission policy to apply"), context);

  program.commandsGroup("This program:");
  addVersion(program, context);
  addInstallPlugin(verb("install", "Install this program as a kubectl plugin"), context);
  addCompletion(program, context);
  addOptions(program, context);
  addHelp(program, context);

  // The subcommands of each verb above.
  addGetServices(get, context);
  addGetClasses(get, context);
  addGetPlans(get, context);
  addGetTypes(get, context);
  addGetDefaults(get, context);
  addGetOrphans(get, context);
  addDescribeServices(describe, context);
  addDescribeClass(describe, context);
  addDescribePlan(describe, context);
  addDescribeOrphan(describe, context);
  addSyncBroker(sync, context);
  addCreateClass(create, context);
  addCreatePlan(create, context);
  addSetDefaultPlan(set, context);
  addSetClass(set, context);
  addSetPlan(set, context);
  addSetDefaults(set, context);
  addSetDeletionPolicy(set, context);
  addSetRetryPolicy(set, context);
  addUnsetDefaultPlan(unset, context);
  addUnsetRetryPolicy(unset, context);
  addPurgeOrphan(purge, context);
  addForgetOrphan(forget, context);
}
