import type { Command } from "commander";
import { Failure, UsageError } from "../base/errors.ts";
import { inParallel } from "../base/in-parallel.ts";
import {
  collectResources,
  findResource,
  notFound,
  nounFor,
  sourcesFor,
  sourcesOf,
} from "../engine/locate.ts";
import type { Goal } from "../engine/wait.ts";
import type { Resource } from "../operators/operator.ts";
import { labelFrom } from "../operators/shared/naming.ts";
import type { Context } from "./cli/context.ts";
import { withExamples } from "./cli/examples.ts";
import {
  allNamespacesOption,
  choiceOption,
  type ScopeFlag,
  scopeOption,
  selectorOption,
  timeoutOption,
} from "./flags/common.ts";
import { chosenOperators, inScope, parseTargets, refuseNameEverywhere } from "./flags/targets.ts";
import { awaitAll } from "./shared/waiting.ts";

interface Flags {
  /** kubectl's own spellings are taken too. */
  for: Goal | "delete" | "condition=Ready";
  selector?: string;
  allNamespaces: boolean;
  scope: ScopeFlag;
  timeout: number;
}

export function addWait(program: Command, context: Context): void {
  const command = program
    .command("wait")
    .argument("[kind/name...]")
    .summary("Wait until objects are ready or deleted")
    .description(
      "Wait until every object is ready, or deleted. It exits 1 the moment that one of them fails, and 4 at the timeout.",
    )
    .addOption(
      choiceOption("--for <state>", "What to wait for", [
        "ready",
        "deleted",
        "delete",
        "condition=Ready",
      ]).default("ready"),
    )
    .addOption(selectorOption())
    .addOption(allNamespacesOption())
    .addOption(scopeOption("all"))
    .addOption(timeoutOption())
    .action((args: string[], flags: Flags) => run(context, args, flags));
  withExamples(command, [
    ["An instance and its binding", "wait instance/db binding/db"],
    ["Everything in a Helm release", "wait -l app.kubernetes.io/instance=shop --timeout 20m"],
    ["Until it is really gone", "wait instance/db --for deleted"],
  ]);
}

async function run(context: Context, args: string[], flags: Flags): Promise<void> {
  const goal: Goal = flags.for.startsWith("delete") ? "deleted" : "ready";
  const resources = flags.selector
    ? await selected(context, args, goal, flags)
    : await named(context, args, goal, flags);
  const { namespace } = (await context.session()).cluster;
  await awaitAll(context, resources, goal, flags.timeout, {
    outcome: (resource) => `${labelFrom(namespace, resource)} ${goal === "ready" ? "is ready" : "deleted"}`,
  });
}

async function named(context: Context, args: string[], goal: Goal, flags: Flags): Promise<Resource[]> {
  if (args.length === 0)
    throw new UsageError("nothing to wait for", {
      advice: [{ say: "Give KIND/NAME, or a selector with -l." }],
    });
  refuseNameEverywhere(args, flags);
  const targets = parseTargets(args, "instance");
  const session = await context.session();
  const operators = chosenOperators(context);
  const found = await inParallel(targets, async (wanted) => {
    const target = { ...wanted, namespace: session.cluster.namespace, accepts: inScope(flags.scope) };
    const resource = await findResource(session, operators, target);
    if (resource) return [resource];
    if (goal === "ready") throw await notFound(session, operators, target);
    context.io.print(`${nounFor(operators, target.word)}/${target.name} does not exist`);
    return [];
  });
  return found.flat();
}

async function selected(
  context: Context,
  [word, ...more]: string[],
  goal: Goal,
  flags: Flags,
): Promise<Resource[]> {
  const operators = chosenOperators(context);
  if (more.length > 0 || (word !== undefined && nounFor(operators, word) === undefined)) {
    throw new UsageError("give names or a selector, not both", {
      advice: [{ say: "A selector may follow a kind: wait instances -l app=shop" }],
    });
  }
  const session = await context.session();
  const sources =
    word === undefined
      ? sourcesOf(operators, ({ role }) => role !== "broker" && role !== "environment")
      : sourcesFor(operators, word);
  const query = {
    namespace: flags.allNamespaces ? undefined : session.cluster.namespace,
    labelSelector: flags.selector,
  };
  const { items } = await collectResources(session, sources, query, (resource) => resource);
  if (items.length > 0) return items;
  // A gate that passes because its selector has a typo is worse than none.
  if (goal === "ready")
    throw new Failure(`nothing matches the selector ${flags.selector}`, {
      advice: [{ say: "Check the labels and the namespace." }],
    });
  context.io.notice(`Nothing matches the selector ${flags.selector}.`);
  return [];
}
