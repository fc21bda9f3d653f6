import type { Command } from "commander";
import { attempt } from "../base/in-parallel.ts";
import { count } from "../base/words.ts";
import { isTerminating, nameOf, namespaceOf } from "../k8s/objects.ts";
import { findResource, type Target } from "../lifecycle/locate.ts";
import { dependentsOf } from "../lifecycle/relatives.ts";
import { labelFor } from "../operators/naming.ts";
import { type Resource, supported } from "../operators/operator.ts";
import { createSurvey } from "../operators/survey.ts";
import { renderDetails } from "../render/details.ts";
import { abandon } from "./removal/abandon.ts";
import { awaitDeletions, deleteEach } from "./removal/delete.ts";
import { addRemovalFlags, checkRemovalFlags, type RemovalFlags } from "./removal/flags.ts";
import { reportMissing } from "./removal/missing.ts";
import { startTally } from "./removal/tally.ts";
import { confirm } from "./shared/confirm.ts";
import type { Context } from "./shared/context.ts";
import { withExamples } from "./shared/examples.ts";
import { type ScopeFlag, scopeOption } from "./shared/flags.ts";
import { chosenOperators, inScope } from "./shared/targets.ts";

interface Flags extends RemovalFlags {
  scope: ScopeFlag;
}

export function addDeregister(program: Command, context: Context): void {
  const command = program
    .command("deregister")
    .argument("<name>")
    .summary("Remove a broker, with its classes and plans")
    .description(
      "Remove a broker, with its classes and plans. Its instances stay, but can no longer be changed or deleted; they are named first.",
    )
    .addOption(scopeOption("namespace"));
  addRemovalFlags(command).action((name: string, flags: Flags) => {
    checkRemovalFlags(context, command, [name]);
    return run(context, name, flags);
  });
  withExamples(command, [
    ["See which instances it would strand", "deregister acme --scope cluster --dry-run"],
    ["Remove it", "deregister acme --scope cluster --wait"],
  ]);
}

async function run(context: Context, name: string, flags: Flags): Promise<void> {
  const operators = chosenOperators(context);
  if (operators.length === 1) for (const { catalog } of operators) supported(catalog);
  const session = await context.session();
  const tally = startTally(context.io);
  const target: Target = {
    word: "broker",
    name,
    namespace: session.cluster.namespace,
    accepts: inScope(flags.scope),
  };
  const broker = await findResource(session, operators, target);
  if (broker === undefined) {
    await reportMissing(context, target, flags, tally);
    await pointToOtherScope(context, target, flags.scope);
  } else if (flags.abandon) {
    await abandon(context, [broker], flags, tally);
  } else {
    const strands = !isTerminating(broker.object) && (await warnOfStranding(context, broker));
    if (strands && context.prompter.available && !flags.dryRun)
      await confirm(context, { yes: flags.yes, question: "Deregister it anyway?" });
    const deletions = await deleteEach(context, [broker], flags, tally);
    if (flags.wait) await tally.try(() => awaitDeletions(context, deletions, flags));
  }
  tally.settle();
}

async function pointToOtherScope(context: Context, target: Target, scope: ScopeFlag): Promise<void> {
  const other = scope === "cluster" ? "namespace" : "cluster";
  const session = await context.session();
  const outcome = await attempt(() =>
    findResource(session, chosenOperators(context), { ...target, accepts: inScope(other) }),
  );
  if ("value" in outcome && outcome.value)
    context.io.notice(`There is a broker of that name under --scope ${other}.`);
}

async function warnOfStranding(context: Context, broker: Resource): Promise<boolean> {
  const { io } = context;
  const instances = await dependentsOf(broker, createSurvey(await context.session()));
  if (instances === "hidden") {
    io.warn(`you may not list the instances of ${labelFor(broker)}; any that it has will be stranded`);
    return true;
  }
  if (instances.length === 0) return false;
  io.warn(
    `this strands ${count(instances.length, "instance")}: without ${labelFor(broker)} nothing can update, bind or deprovision them, and they go on costing money`,
  );
  const rows = instances.map(({ object }) => [namespaceOf(object) ?? "", nameOf(object)]);
  io.tellRendered(await renderDetails([{ table: { headers: ["NAMESPACE", "INSTANCE"], rows } }], io.stderr));
  return true;
}
