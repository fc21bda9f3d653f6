import type { Command } from "commander";
import { attempt } from "../base/in-parallel.ts";
import { findResource, type ResourceName } from "../engine/locate.ts";
import { supported } from "../operators/interface/unsupported.ts";
import type { Context } from "./cli/context.ts";
import { withExamples } from "./cli/examples.ts";
import { type ScopeFlag, scopeOption } from "./flags/common.ts";
import { addRemovalFlags, checkRemovalFlags, type RemovalFlags } from "./flags/removal.ts";
import { chosenOperators, inScope } from "./flags/targets.ts";
import { abandon } from "./removal/abandon.ts";
import { deleteAll } from "./removal/delete.ts";
import { reportMissing } from "./removal/missing.ts";
import { collectErrors } from "./removal/tally.ts";
import { noteClusterBroker } from "./shared/catalog/cluster-wide.ts";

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
  const errors = collectErrors(context.io);
  const target: ResourceName = {
    word: "broker",
    name,
    namespace: session.cluster.namespace,
    accepts: inScope(flags.scope),
  };
  const broker = await findResource(session, operators, target);
  if (broker === undefined) {
    await reportMissing(context, target, flags, errors);
    await pointToOtherScope(context, target, flags.scope);
  } else {
    if (!broker.kind.namespaced) noteClusterBroker(context, name);
    await (flags.abandon ? abandon : deleteAll)(context, [broker], flags, errors);
  }
  errors.settle();
}

async function pointToOtherScope(context: Context, target: ResourceName, scope: ScopeFlag): Promise<void> {
  const other = scope === "cluster" ? "namespace" : "cluster";
  const session = await context.session();
  const outcome = await attempt(() =>
    findResource(session, chosenOperators(context), { ...target, accepts: inScope(other) }),
  );
  if ("value" in outcome && outcome.value)
    context.io.notice(`There is a broker of that name under --scope ${other}.`);
}
