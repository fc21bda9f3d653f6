import { UsageError } from "../base/errors.ts";
import { inScope, nounFor } from "../engine/locate.ts";
import type { Goal } from "../engine/wait.ts";
import { labelFrom } from "../operators/shared/naming.ts";
import { type WaitRequest, wait } from "../usecases/wait/wait.ts";
import type { CommandSpec } from "./cli/command-spec.ts";
import type { Context } from "./cli/context.ts";
import {
  allNamespacesOption,
  choiceOption,
  type ScopeFlag,
  scopeOption,
  selectorOption,
  timeoutOption,
} from "./flags/common.ts";
import { chosenOperators, parseTargets, refuseNameEverywhere } from "./flags/targets.ts";
import { resultFor } from "./views/item-result.ts";

interface Flags {
  /** kubectl's own spellings are taken too. */
  for: Goal | "delete" | "condition=Ready";
  selector?: string;
  allNamespaces: boolean;
  scope: ScopeFlag;
  timeout: number;
}

export const waitCommand: CommandSpec = {
  name: "wait",
  summary: "Wait until objects are ready or deleted",
  description:
    "Wait until every object is ready, or deleted. It exits 1 the moment that one of them fails, and 4 at the timeout.",
  operands: "[kind/name...]",
  options: () => [
    choiceOption("--for <state>", "What to wait for", [
      "ready",
      "deleted",
      "delete",
      "condition=Ready",
    ]).default("ready"),
    selectorOption,
    allNamespacesOption,
    scopeOption("all"),
    timeoutOption(),
  ],
  examples: [
    ["An instance and its binding", "wait instance/db binding/db"],
    ["Everything in a Helm release", "wait -l app.kubernetes.io/instance=shop --timeout 20m"],
    ["Until it is really gone", "wait instance/db --for deleted"],
  ],
  async run(context, args: string[], flags: Flags) {
    const goal: Goal = flags.for.startsWith("delete") ? "deleted" : "ready";
    const request = { targets: targetsFrom(context, args, flags), goal, timeout: flags.timeout };
    const connected = await context.useCase();
    const { namespace } = connected.cluster;
    await wait(connected, request, {
      onDone(resource) {
        context.onResult?.(resultFor(resource, goal));
        context.io.print(`${labelFrom(namespace, resource)} ${goal === "ready" ? "is ready" : "deleted"}`);
      },
      onAbsent(name) {
        context.onResult?.({ name, namespace, result: "absent" });
        context.io.print(`${name} does not exist`);
      },
    });
  },
};

function targetsFrom(context: Context, args: string[], flags: Flags): WaitRequest["targets"] {
  const { selector, allNamespaces, scope } = flags;
  const [word] = args;
  if (selector) {
    if (args.length > 1 || (word !== undefined && !mayBeKind(context, word))) {
      throw new UsageError("give names or a selector, not both", {
        advice: [{ say: "A selector may follow a kind: wait instances -l app=shop" }],
      });
    }
    return { selector, word, allNamespaces, accepts: inScope(scope) };
  }
  if (args.length === 0)
    throw new UsageError("nothing to wait for", {
      advice: [{ say: "Give KIND/NAME, or a selector with -l." }],
    });
  refuseNameEverywhere(args, flags);
  return parseTargets(args, "instance").map((target) => ({ ...target, accepts: inScope(scope) }));
}

/** Whether a word is a discovered kind is known only once the cluster has been asked. */
function mayBeKind(context: Context, word: string): boolean {
  const operators = chosenOperators(context);
  const isDiscovered = word.includes(".") || operators.every(({ matcher }) => matcher);
  return !word.includes("/") && (isDiscovered || nounFor(operators, word) !== undefined);
}
