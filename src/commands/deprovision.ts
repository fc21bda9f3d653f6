import type { Command } from "commander";
import { svcat } from "../base/advice.ts";
import { Declined, Failure, UsageError } from "../base/errors.ts";
import { isTerminating } from "../k8s/objects.ts";
import { checkDeletion, type Deletion, isRetained } from "../lifecycle/delete.ts";
import { removalOf } from "../lifecycle/doctor/findings.ts";
import { inParallel } from "../lifecycle/in-parallel.ts";
import { findResource, sourcesFor } from "../lifecycle/locate.ts";
import { bindingsOf, strandedBindings } from "../lifecycle/relatives.ts";
import { labelFor, labelsFor } from "../operators/naming.ts";
import type { Resource } from "../operators/operator.ts";
import { createSurvey } from "../operators/survey.ts";
import { abandon, abandonStuck } from "./removal/abandon.ts";
import { awaitDeletions, deleteEach } from "./removal/delete.ts";
import { addBulkFlags, addRemovalFlags, checkRemovalFlags, type RemovalFlags } from "./removal/flags.ts";
import { reportMissing } from "./removal/missing.ts";
import { startTally, type Tally } from "./removal/tally.ts";
import { confirm } from "./shared/confirm.ts";
import type { Context } from "./shared/context.ts";
import { booleanOption } from "./shared/flags.ts";
import { withExamples } from "./shared/help.ts";
import { ledgerFor } from "./shared/ledger.ts";
import { chosenOperators, type Named, parseTargets } from "./shared/targets.ts";

export function addDeprovision(program: Command, context: Context): void {
  const command = program
    .command("deprovision")
    .argument("[names...]")
    .summary("Delete instances, and the services behind them")
    .description(
      "Have the broker delete each instance and its data. A retained instance loses only its object. Other kinds are named as KIND/NAME, such as queue/orders.",
    )
    .addOption(booleanOption("--cascade", "Its bindings too: unbound, or with --abandon abandoned", false));
  addBulkFlags(addRemovalFlags(command)).action((names: string[], flags: RemovalFlags) => {
    checkRemovalFlags(context, command, names);
    return run(context, names, flags);
  });
  withExamples(command, [
    ["Unbind it, delete it, and wait until it is gone", "deprovision db --cascade --wait"],
    [
      "Administrators: let go of an instance whose broker is dead",
      'deprovision db --abandon --cascade --reason "broker shut down"',
    ],
    ["Administrators: free a namespace that stays Terminating", "deprovision --abandon --stuck -n shop"],
  ]);
}

async function run(context: Context, names: string[], flags: RemovalFlags): Promise<void> {
  const tally = startTally(context.io);
  if (flags.stuck) {
    await abandonStuck(context, () => true, flags, tally);
    return tally.settle();
  }
  const targets = parseTargets(names, "instance");
  for (const target of targets) checkKind(context, target, flags);
  const { instances, stranded } = await locate(context, targets, flags, tally);
  if (flags.abandon) {
    const bindings = flags.cascade
      ? await inParallel(instances, (instance) => requireBindings(context, instance))
      : [];
    await abandon(context, [...instances, ...bindings.flat(), ...stranded], flags, tally);
  } else {
    const deletions = await deleteEach(context, stranded, flags, tally);
    for (const instance of instances)
      deletions.push(...((await tally.try(() => deprovision(context, instance, flags, tally))) ?? []));
    if (flags.wait) await tally.try(() => awaitDeletions(context, deletions, flags));
  }
  tally.settle();
}

function checkKind(context: Context, { word, name }: Named, flags: RemovalFlags): void {
  const role = sourcesFor(chosenOperators(context), word)[0]?.kind.role;
  if (role === "binding" || role === "broker") {
    const instead = role === "binding" ? svcat("unbind", "--name", name) : svcat("deregister", name);
    throw new UsageError(`deprovision does not remove a ${role}`, {
      advice: [{ say: "Use:", run: instead }],
    });
  }
  if (role === "environment" && !flags.abandon) {
    throw new UsageError(`deleting a ${word} may delete every service in it, so that is left to kubectl`);
  }
}

/** Every name is looked up before anything changes. A cascade finds the bindings of an instance that is gone. */
async function locate(
  context: Context,
  targets: Named[],
  flags: RemovalFlags,
  tally: Tally,
): Promise<{ instances: Resource[]; stranded: Resource[] }> {
  const session = await context.session();
  const operators = chosenOperators(context);
  const wanted = targets.map((target) => ({ ...target, namespace: session.cluster.namespace }));
  const found = await inParallel(wanted, (target) => findResource(session, operators, target));
  const stranded: Resource[] = [];
  for (const target of wanted.filter((_, index) => found[index] === undefined)) {
    const mayHaveBindings =
      flags.cascade && sourcesFor(operators, target.word).some(({ kind }) => kind.noun === "instance");
    const bindings = mayHaveBindings ? await strandedBindings(session, operators, target.name) : [];
    if (bindings.length === 0) await reportMissing(context, target, flags, tally);
    stranded.push(...bindings);
  }
  return { instances: found.filter((resource) => resource !== undefined), stranded };
}

async function requireBindings(context: Context, instance: Resource): Promise<Resource[]> {
  const bindings = await bindingsOf(instance, createSurvey(await context.session()));
  if (bindings !== "hidden") return bindings;
  throw new Failure(
    `you may not list the bindings of ${labelFor(instance)}, which have to be dealt with too; nothing was changed`,
  );
}

async function deprovision(
  context: Context,
  instance: Resource,
  flags: RemovalFlags,
  tally: Tally,
): Promise<Deletion[]> {
  const retained = isRetained(instance) && !isTerminating(instance.object);
  const bindings = flags.cascade || retained ? await requireBindings(context, instance) : [];
  if (bindings.length === 0) return deleteEach(context, [instance], flags, tally);

  await checkDeletion(await context.session(), await ledgerFor(context), instance);
  if (!flags.cascade) await askToUnbind(context, instance, bindings, flags);
  const unbound = await deleteEach(context, bindings, flags, tally);
  if (unbound.length < bindings.length)
    throw new Failure(
      `${labelFor(instance)} was left alone, because not all of its bindings could be removed`,
    );
  // A retained instance vanishes at once, and without it they could never be unbound.
  if (retained) await awaitDeletions(context, unbound, flags);
  return [...(retained ? [] : unbound), ...(await deleteEach(context, [instance], flags, tally))];
}

async function askToUnbind(
  context: Context,
  instance: Resource,
  bindings: Resource[],
  { yes, dryRun }: RemovalFlags,
): Promise<void> {
  const live = bindings.filter(({ object }) => !isTerminating(object));
  if (live.length === 0 || yes || dryRun) return;
  const danger = `${labelFor(instance)} is retained, so it would vanish at once and strand ${labelsFor(live)}`;
  if (!context.prompter.available) {
    throw new Declined(danger, {
      advice: [{ say: "To unbind first:", run: svcat(...removalOf(instance), "--cascade") }],
    });
  }
  context.io.warn(danger);
  await confirm(context, { yes, question: "Unbind first?" });
}
