import type { Command } from "commander";
import { inNamespace, svcat } from "../base/advice.ts";
import { UsageError } from "../base/errors.ts";
import { inParallel } from "../base/in-parallel.ts";
import { findResource, sourcesFor } from "../engine/locate.ts";
import { strandedBindings } from "../engine/relatives.ts";
import type { Resource } from "../operators/operator.ts";
import type { Context } from "./cli/context.ts";
import { withExamples } from "./cli/examples.ts";
import { booleanOption } from "./flags/common.ts";
import { addBulkFlags, addRemovalFlags, checkRemovalFlags, type RemovalFlags } from "./flags/removal.ts";
import { chosenOperators, type Named, parseTargets } from "./flags/targets.ts";
import { abandon, abandonStuck } from "./removal/abandon.ts";
import { deprovision, requireBindings } from "./removal/instances.ts";
import { reportMissing } from "./removal/missing.ts";
import { collectErrors, type ErrorCollector } from "./removal/tally.ts";

export function addDeprovision(program: Command, context: Context): void {
  const command = program
    .command("deprovision")
    .argument("[names...]")
    .summary("Delete instances, and the services behind them")
    .description(
      "Have the broker delete each instance and its data. A retained instance loses only its object. Other kinds are named as KIND/NAME, such as queue/orders.",
    )
    .addOption(
      booleanOption(
        "--cascade",
        "Its bindings too: unbound, or with --abandon abandoned; --stuck never takes a live one",
        false,
      ),
    );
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
  const errors = collectErrors(context.io);
  if (flags.stuck) {
    await abandonStuck(context, () => true, flags, errors);
    return errors.settle();
  }
  const targets = parseTargets(names, "instance");
  for (const target of targets) checkKind(context, target, flags);
  const { instances, stranded } = await locate(context, targets, flags, errors);
  if (flags.abandon) {
    const bindings = flags.cascade
      ? await inParallel(instances, (instance) => requireBindings(context, instance))
      : [];
    await abandon(context, [...instances, ...bindings.flat(), ...stranded], flags, errors);
  } else {
    await deprovision(context, instances, stranded, flags, errors);
  }
  errors.settle();
}

function checkKind(context: Context, { word, name }: Named, flags: RemovalFlags): void {
  const role = sourcesFor(chosenOperators(context), word)[0]?.kind.role;
  if (role === "binding" || role === "broker") {
    // Pasted, it must act in the same namespace, and do no more than was asked.
    const instead = svcat(
      ...(role === "binding" ? ["unbind", "--name", name] : ["deregister", name]),
      ...inNamespace(context.globals().namespace || undefined),
      ...(flags.abandon ? ["--abandon"] : []),
      ...(flags.keepSecret && role === "binding" ? ["--keep-secret"] : []),
      ...(flags.dryRun ? [`--dry-run=${flags.dryRun}`] : []),
    );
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
  errors: ErrorCollector,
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
    if (bindings.length === 0) await reportMissing(context, target, flags, errors);
    stranded.push(...bindings);
  }
  return { instances: found.filter((resource) => resource !== undefined), stranded };
}
