import type { Command } from "commander";
import { Failure, UsageError } from "../base/errors.ts";
import { inParallel } from "../base/in-parallel.ts";
import { createCachedReader } from "../engine/cached-reader.ts";
import { findResource, nounFor } from "../engine/locate.ts";
import { bindingsOf, strandedBindings } from "../engine/relatives.ts";
import { supported } from "../operators/interface/unsupported.ts";
import type { Resource } from "../operators/operator.ts";
import { labelFor } from "../operators/shared/naming.ts";
import type { Context } from "./cli/context.ts";
import { withExamples } from "./cli/examples.ts";
import { listOption } from "./flags/common.ts";
import { addBulkFlags, addRemovalFlags, checkRemovalFlags, type RemovalFlags } from "./flags/removal.ts";
import { chosenOperators, type Named, parseTargets } from "./flags/targets.ts";
import { abandon, abandonStuck } from "./removal/abandon.ts";
import { deleteAll } from "./removal/delete.ts";
import { reportMissing } from "./removal/missing.ts";
import { collectErrors, type ErrorCollector } from "./removal/tally.ts";
import { openRecords } from "./shared/ledger.ts";

interface Flags extends RemovalFlags {
  name: string[];
}

export function addUnbind(program: Command, context: Context): void {
  const command = program
    .command("unbind")
    .argument("[instances...]")
    .summary("Revoke credentials, and delete their Secret")
    .description("Remove every binding of the instances, or only those given by --name.")
    .addOption(listOption("--name <binding>", "The bindings to remove"));
  addBulkFlags(addRemovalFlags(command)).action((args: string[], flags: Flags) => {
    // An unset variable in a script must not widen one binding to all of the instance's.
    if (command.getOptionValueSource("name") === "cli" && flags.name.length === 0)
      throw new UsageError("--name is empty", {
        advice: [{ say: "Check that the variable it comes from is set." }],
      });
    checkRemovalFlags(context, command, [...args, ...flags.name]);
    return run(context, args, flags);
  });
  withExamples(command, [
    ["Every binding of an instance", "unbind db --wait"],
    ["One binding", "unbind --name shop-db"],
    [
      "Administrators: drop a binding, and keep its Secret for the pods",
      "unbind --name shop-db --abandon --keep-secret",
    ],
  ]);
}

async function run(context: Context, args: string[], flags: Flags): Promise<void> {
  const operators = chosenOperators(context);
  if (operators.length === 1) for (const { binding } of operators) supported(binding);
  const errors = collectErrors(context.io);
  if (flags.stuck) {
    await abandonStuck(context, ({ role }) => role === "binding", flags, errors);
  } else {
    const bindings = await locate(context, parseTargets(args, "instance"), flags, errors);
    await (flags.abandon ? abandon : deleteAll)(context, bindings, flags, errors);
  }
  errors.settle();
}

async function locate(
  context: Context,
  targets: Named[],
  flags: Flags,
  errors: ErrorCollector,
): Promise<Resource[]> {
  const session = await context.session();
  const operators = chosenOperators(context);
  const { namespace } = session.cluster;
  const isBinding = ({ word }: Named): boolean => nounFor(operators, word) === "binding";
  const instances = targets.filter((target) => !isBinding(target));
  const names = [...new Set([...flags.name, ...targets.filter(isBinding).map(({ name }) => name)])];
  if (names.length === 0)
    return (await inParallel(instances, (target) => allOf(context, target, flags, errors))).flat();

  const wanted = parseTargets(names.map((name) => `binding/${name}`)).map((target) => ({
    ...target,
    namespace,
  }));
  const found = await inParallel(wanted, (target) => findResource(session, operators, target));
  const bindings = found.filter((binding) => binding !== undefined);
  const stray = bindings.find(
    (binding) =>
      instances.length > 0 &&
      !instances.some(({ name }) => name === binding.operator.facts(binding).instance?.name),
  );
  if (stray)
    throw new Failure(
      `${labelFor(stray)} does not bind ${instances.map(({ name }) => name).join(" or ")}; nothing was changed`,
    );
  for (const target of wanted.filter((_, index) => found[index] === undefined))
    await reportMissing(context, target, flags, errors);
  return bindings;
}

async function allOf(
  context: Context,
  named: Named,
  flags: Flags,
  errors: ErrorCollector,
): Promise<Resource[]> {
  const session = await context.session();
  const operators = chosenOperators(context);
  const target = { ...named, namespace: session.cluster.namespace };
  const instance = await findResource(session, operators, target);
  if (instance) supported(instance.operator.binding);
  const bindings = instance
    ? await bindingsOf(instance, createCachedReader(session))
    : await strandedBindings(session, operators, target.name);
  if (bindings === "forbidden") {
    throw new Failure(`you may not list the bindings of ${target.name}`, {
      advice: [{ say: "Name each with --name." }],
    });
  }
  if (bindings.length > 0) return bindings;
  if (instance || (flags.abandon && (await hadBindingsAbandoned(context, target.name)))) {
    context.io.notice(`${instance ? labelFor(instance) : `instance/${target.name}`} has no bindings.`);
  } else {
    await reportMissing(context, target, flags, errors);
  }
  return [];
}

/** So that the command can run twice, also for an instance that went without a record of its own. */
async function hadBindingsAbandoned(context: Context, instanceName: string): Promise<boolean> {
  const open = await openRecords(context, (await context.session()).cluster.namespace);
  return open.some(
    ({ record, source }) =>
      source?.operator.facts({ ...source, object: record.manifest }).instance?.name === instanceName,
  );
}
