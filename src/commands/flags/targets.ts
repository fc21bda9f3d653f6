import type { Command } from "commander";
import { Option } from "commander";
import { UsageError } from "../../base/errors.ts";
import { distinctBy } from "../../base/group-by.ts";
import { resourceNoun } from "../../engine/kind-names.ts";
import { nounFor, type ResourceName, sourcesFor } from "../../engine/locate.ts";
import type { Operator } from "../../operators/operator.ts";
import { operators } from "../../operators/registry.ts";
import type { Context } from "../cli/context.ts";
import { emptyValue } from "./common.ts";

export type Named = Omit<ResourceName, "namespace">;

export const kindOption = new Option("--kind <kind>", "Only those of this KIND[.GROUP]");

export function chosenOperators(context: Context): Operator[] {
  const chosen = context.globals().operator;
  return operators.filter(({ id }) => chosen === undefined || chosen === "all" || id === chosen);
}

/**
 * Reads `KIND/NAME…` or `KIND NAME…`. A bare name is of the default kind, and a first word that
 * spells a kind counts as one only when a name follows it.
 */
export function parseTargets(args: string[], defaultWord: string): Named[] {
  const [first = "", ...rest] = args;
  // `deprovision resource db` has always named two instances.
  const isKind = (nounFor(operators, first) ?? resourceNoun) !== resourceNoun;
  const leadsWithKind = isKind && rest.length > 0 && !rest.some((arg) => arg.includes("/"));
  const named = leadsWithKind
    ? rest.map((name) => ({ word: first, name }))
    : args.map((arg) => parseTarget(arg, defaultWord));
  if (named.some(({ name }) => name === "")) throw emptyValue("a name");
  return distinctBy(named, ({ word, name }) => `${word}/${name}`);
}

/** A bare name is an instance's. */
export function parseOneTarget(args: string[]): Named {
  const [only, ...others] = parseTargets(args, "instance");
  if (only !== undefined && others.length === 0) return only;
  throw new UsageError(`this command takes one object, and ${others.length + 1} were named`, {
    advice: [{ say: "Write KIND/NAME, such as instance/db, and run it once for each." }],
  });
}

/** A name after a command's own noun. It may be written as printed, with any kind of that role: `queue/orders`. */
export function parseNameOf(noun: string, arg: string): Named {
  const [target] = parseTargets([arg], noun) as [Named];
  // A word that is no fixed kind can only be a discovered one, and so is never a broker or a binding.
  const roleOf = (word: string): string => sourcesFor(operators, word)[0]?.kind.role ?? "instance";
  if (roleOf(target.word) === roleOf(noun)) return target;
  throw new UsageError(`${arg} is no ${noun}`, { advice: [{ say: "Run the command once for each kind." }] });
}

function parseTarget(arg: string, defaultWord: string): Named {
  const slash = arg.indexOf("/");
  if (slash < 0) return { word: defaultWord, name: arg };
  return { word: arg.slice(0, slash), name: arg.slice(slash + 1) };
}

/** An unset variable in a script must not turn a selection on the context's namespace. */
export function refuseEmptyNamespace(command: Command): void {
  const { namespace, allNamespaces } = command.optsWithGlobals();
  if (namespace === "" && !allNamespaces) throw emptyValue("--namespace");
}

/** One name in every namespace could be anyone's. */
export function refuseNameEverywhere(names: string[], flags: { allNamespaces?: boolean }): void {
  if (flags.allNamespaces && names.length > 0) {
    throw new UsageError("a name cannot be used with --all-namespaces", {
      advice: [{ say: "Name its namespace with -n." }],
    });
  }
}
