// Which names each flag and operand takes, and where they are found.

import type { Option } from "commander";
import { type ClassEntry, nameAndAliases, type PlanEntry, pathOf } from "../../catalog/entries.ts";
import { typesOf } from "../../catalog/service-types.ts";
import { resourceNoun } from "../../engine/kind-names.ts";
import { nounFor } from "../../engine/locate.ts";
import { coreKinds, type Kind } from "../../k8s/objects.ts";
import { operators } from "../../operators/registry.ts";
import {
  activeCatalog,
  brokerNames,
  discoveredNouns,
  objectNames,
  orphanNames,
  resourceNames,
} from "../../usecases/completion.ts";
import { wordsOf } from "../cli/command-tree.ts";
import type { Context } from "../cli/context.ts";
import type { Invocation } from "../cli/parse-argv.ts";

export type Candidate = [word: string, about: string];
type Finder = (context: Context, invocation: Invocation) => Promise<Candidate[]>;

const instances = resources("instance");
const namespaces = coreObjects(coreKinds.namespace);
const secrets = coreObjects(coreKinds.secret);

const byFlag: Record<string, Finder> = {
  "--namespace": namespaces,
  "--from-namespace": namespaces,
  "--to-namespace": namespaces,
  "--ledger-namespace": namespaces,
  "--context": inKubeconfig("contexts"),
  "--cluster": inKubeconfig("clusters"),
  "--user": inKubeconfig("users"),
  "--class": classes,
  "--plan": plans,
  "--type": types,
  "--kind": async (context) => plain(await discoveredNouns(await context.useCase())),
  "--broker": brokers,
  "--basic-secret": secrets,
  "--bearer-secret": secrets,
  "create class --from": classes,
  "create plan --from": planPaths,
  "unbind --name": resources("binding"),
};

/** By a command's whole path, or else its last word unless that is an operator's kind. One that makes a new name has none. */
const byCommand: Record<string, Finder | undefined> = {
  bind: instances,
  unbind: instances,
  deprovision: instances,
  rotate: resources("binding"),
  move: instances,
  deregister: resources("broker"),
  class: classes,
  classes,
  plan: planPaths,
  plans: planPaths,
  types,
  adopt: orphans,
  orphan: orphans,
  orphans,
  "set default-plan": planPaths,
  "unset default-plan": classes,
  "create class": undefined,
  "create plan": undefined,
};

const takesKindAndName = new Set(["wait", "doctor", "retry", "deletion-policy", "retry-policy"]);

export async function flagValues(
  option: Option,
  invocation: Invocation,
  context: Context,
): Promise<Candidate[] | "files"> {
  if (option.argChoices !== undefined) return plain(option.argChoices);
  if (option.isBoolean()) return plain(["true", "false"]);
  if (/<(?:file|directory|path)/i.test(option.flags)) return "files";
  const find = byFlag[[...wordsOf(invocation.command), option.long].join(" ")] ?? byFlag[option.long ?? ""];
  return find?.(context, invocation) ?? [];
}

export async function operandValues(
  invocation: Invocation,
  typed: string,
  context: Context,
): Promise<Candidate[]> {
  const { command, operands } = invocation;
  if (takesKindAndName.has(command.name())) return targets(invocation, typed, context);
  const path = wordsOf(command).join(" ");
  const noun = nounFor(operators, command.name());
  if (noun === resourceNoun) return kindAndName(typed, context);
  const find =
    path in byCommand
      ? byCommand[path]
      : noun === "broker"
        ? brokers
        : noun
          ? resources(noun)
          : byCommand[command.name()];
  const isOpen = ([word]: Candidate): boolean => !operands.includes(word) && word.startsWith(typed);
  if (path !== "deprovision") return ((await find?.(context, invocation)) ?? []).filter(isOpen);
  const named = typed.includes("/") ? [] : (await instances(context).catch(() => [])).filter(isOpen);
  return named.length > 0 || typed === "" ? named : kindAndName(typed, context);
}

/** A discovered kind up to the slash, and then the names of any kind. */
export async function kindAndName(typed: string, context: Context): Promise<Candidate[]> {
  const [kind = "", name] = typed.split("/");
  if (name === undefined)
    return plain((await discoveredNouns(await context.useCase())).map((noun) => `${noun}/`));
  return (await resources(kind)(context)).map(([word, about]) => [`${kind}/${word}`, about]);
}

/** `KIND/NAME`, or the name after a `KIND`. */
async function targets(
  { command, operands }: Invocation,
  typed: string,
  context: Context,
): Promise<Candidate[]> {
  const previous = operands.at(-1);
  if (previous !== undefined && nounFor(operators, previous) !== undefined)
    return resources(previous)(context);
  if (previous !== undefined && command.name() === "deletion-policy") return plain(["retain", "delete"]);
  const common = ["instance/", "binding/"].filter((word) => word.startsWith(typed) && word !== typed);
  return common.length > 0 ? plain(common) : kindAndName(typed, context);
}

function resources(word: string): (context: Context) => Promise<Candidate[]> {
  return async (context) => plain(await resourceNames(await context.useCase(), word));
}

function coreObjects(kind: Kind): Finder {
  return async (context) => plain(await objectNames(await context.session(), kind));
}

function inKubeconfig(section: "contexts" | "clusters" | "users"): Finder {
  return async ({ globals, env }) => {
    const { loadKubeconfig } = await import("../../k8s/config/kubeconfig.ts");
    const { config } = await loadKubeconfig(globals().kubeconfig, env);
    return plain(config[section].map(({ name }) => name).sort());
  };
}

async function brokers(context: Context): Promise<Candidate[]> {
  return plain(await brokerNames(await context.useCase()));
}

async function orphans(context: Context): Promise<Candidate[]> {
  return plain(await orphanNames(await context.useCase()));
}

async function classes(context: Context): Promise<Candidate[]> {
  const catalog = await activeCatalog(await context.useCase(), () => false);
  return catalog.classes.flatMap((entry) =>
    nameAndAliases(entry).map((word): Candidate => [word, entry.description]),
  );
}

async function plans(context: Context, invocation: Invocation): Promise<Candidate[]> {
  return (await plansInScope(context, invocation)).map(({ name, description }) => [name, description]);
}

async function planPaths(context: Context, invocation: Invocation): Promise<Candidate[]> {
  if (givenClass(invocation) !== undefined) return plans(context, invocation);
  return (await plansInScope(context, invocation)).map((plan) => [pathOf(plan), plan.description]);
}

async function types(context: Context): Promise<Candidate[]> {
  const catalog = await activeCatalog(await context.useCase());
  return plain([...catalog.classes, ...catalog.plans].flatMap(typesOf).sort());
}

async function plansInScope(context: Context, invocation: Invocation): Promise<PlanEntry[]> {
  const given = givenClass(invocation);
  const isGiven = (entry: ClassEntry): boolean =>
    given === undefined || nameAndAliases(entry).includes(given);
  const catalog = await activeCatalog(await context.useCase(), given === undefined ? undefined : isGiven);
  return catalog.plans.filter((plan) => isGiven(plan.class));
}

function givenClass({ flags }: Invocation): string | undefined {
  return flags.findLast(({ option }) => option.long === "--class")?.value;
}

function plain(words: readonly string[]): Candidate[] {
  return words.map((word) => [word, ""]);
}
