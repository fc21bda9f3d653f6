// Reads a command line the way kubectl does (cobra and pflag), which commander alone does not.
import type { Command, Option } from "commander";
import { type Advice, svcat } from "../../base/advice.ts";
import { UsageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { resourceNoun } from "../../engine/kind-names.ts";
import { invalidValue } from "../flags/common.ts";
import { ancestryOf, descendantsOf, optionsOf, subcommandOf, wordsOf } from "./command-tree.ts";

export interface Flag {
  option: Option;
  /** Undefined when none was given. */
  value: string | undefined;
}

export interface Invocation {
  command: Command;
  flags: Flag[];
  operands: string[];
  wantsHelp: boolean;
}

const booleans = new Map([
  ...["1", "t", "T", "true", "True", "TRUE"].map((word) => [word, true] as const),
  ...["0", "f", "F", "false", "False", "FALSE"].map((word) => [word, false] as const),
]);

export function parseArgv(program: Command, argv: readonly string[]): Invocation {
  const { command, rest } = findCommand(program, argv);
  const options = optionsOf(command);
  const flags: Flag[] = [];
  const operands: string[] = [];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === "--") operands.push(...rest.splice(0));
    else if (isFlag(word)) flags.push(...readFlags(word, rest, options, command));
    else operands.push(word);
  }
  const wantsHelp = flags.some((flag) => flag.option.long === "--help" && isOn(flag));
  return { command, flags, operands, wantsHelp };
}

/** Gives each flag to its option's parser, the global ones first. commander then counts the operands, and acts. */
export async function runInvocation({ command, flags, operands }: Invocation): Promise<void> {
  const values = flags.map((flag) => ({ option: flag.option, value: checkedValue(flag, command) }));
  for (const owner of ancestryOf(command).reverse()) {
    for (const { option, value } of values.filter(({ option }) => owner.options.includes(option))) {
      const key = option.attributeName();
      const parsed =
        typeof value === "string" && option.parseArg
          ? option.parseArg(value, owner.getOptionValue(key))
          : value;
      owner.setOptionValueWithSource(key, parsed, parsed === undefined ? "default" : "cli");
    }
  }
  await command.parseAsync(["--", ...operands], { from: "user" });
}

function checkedValue(flag: Flag, command: Command): string | boolean {
  const { option, value } = flag;
  if (!option.required && !option.optional) return isOn(flag) !== option.negate;
  if (value !== undefined || option.optional) return value ?? String(option.presetArg);
  throw new UsageError(`${option.long} needs a value`, { advice: [seeHelp(command)] });
}

export function seeHelp(command: Command): Advice {
  return { say: "For usage and examples:", run: svcat(...wordsOf(command), "--help") };
}

/** Takes the command's own words out of the line. Flags may come before and between them. */
function findCommand(program: Command, argv: readonly string[]): { command: Command; rest: string[] } {
  let command = program;
  const skipped: string[] = [];
  const rest = [...argv];
  while (command.commands.length > 0 && rest[0] !== undefined && rest[0] !== "--") {
    const word = rest[0];
    if (isFlag(word)) {
      skipped.push(...rest.splice(0, takesNextWord(word, command) ? 2 : 1));
      continue;
    }
    // `describe instance/db` is `describe instance db`.
    const [name = "", ...operand] = command === program ? [word] : splitKind(command, word);
    const subcommand = subcommandOf(command, name);
    if (subcommand === undefined) break;
    command = subcommand;
    rest.splice(0, 1, ...(operand.length > 0 ? [operand.join("/")] : []));
  }
  if (command.commands.length > 0 && command.registeredArguments.length === 0) {
    const stray = rest.find((word) => word !== "--");
    if (stray !== undefined) throw unknownCommand(stray, command);
  }
  return { command, rest: [...skipped, ...rest] };
}

/**
 * A kind that only discovery knows has no subcommand, so `describe bucket/b` is `describe resource bucket/b`, and
 * `get buckets.s3` is `get resources --kind buckets.s3`. A bare unknown word stays a typo.
 */
function splitKind(command: Command, word: string): string[] {
  const parts = word.split("/");
  if (subcommandOf(command, parts[0] ?? "") || !subcommandOf(command, resourceNoun)) return parts;
  if (parts.length > 1) return [resourceNoun, word];
  return word.includes(".") ? [resourceNoun, `--kind=${word}`] : parts;
}

/** The command is not known yet, so the flag may belong to any below this one. */
function takesNextWord(word: string, command: Command): boolean {
  const options = [...optionsOf(command), ...descendantsOf(command).flatMap(({ options }) => options)];
  const following = [""];
  readFlags(word, following, options, command);
  return following.length === 0;
}

function isFlag(word: string): boolean {
  return word.startsWith("-") && word !== "-";
}

/** One word may hold several short flags, and the last may take its value from `following`. */
function readFlags(word: string, following: string[], options: Option[], command: Command): Flag[] {
  const find = (name: string): Option => {
    const option = options.find(({ long, short }) => long === name || short === name);
    if (option === undefined) throw unknownFlag(name, options, command);
    return option;
  };
  const bare = (option: Option): Flag => ({ option, value: option.required ? following.shift() : undefined });

  if (word.startsWith("--")) {
    const equals = word.indexOf("=");
    if (equals === -1) return [bare(find(word))];
    return [{ option: find(word.slice(0, equals)), value: word.slice(equals + 1) }];
  }
  const flags: Flag[] = [];
  for (let index = 1; index < word.length; index++) {
    const option = find(`-${word[index]}`);
    const attached = word.slice(index + 1);
    if (attached.startsWith("=")) return [...flags, { option, value: attached.slice(1) }];
    if (option.required && attached !== "") return [...flags, { option, value: attached }];
    flags.push(bare(option));
  }
  return flags;
}

function isOn({ option, value }: Flag): boolean {
  const on = booleans.get(value ?? "true");
  if (on === undefined) throw invalidValue(option, value ?? "", "true or false");
  return on;
}

function unknownFlag(name: string, options: Option[], command: Command): UsageError {
  const known = name.startsWith("--") ? options.flatMap(({ long }) => long ?? []) : [];
  return new UsageError(`unknown flag ${name}`, { advice: [...didYouMean(name, known), seeHelp(command)] });
}

export function unknownCommand(word: string, parent: Command): UsageError {
  const known = parent.commands.map((command) => command.name());
  const typed = [...wordsOf(parent), word].join(" ");
  const near = didYouMean(word, known);
  const mayBeKind = near.length === 0 && subcommandOf(parent, resourceNoun) !== undefined;
  const asKind = {
    say: "Name a cloud resource's kind with its group, as in buckets.s3, or write KIND/NAME.",
  };
  return new UsageError(`unknown command "${typed}"`, {
    advice: [...(mayBeKind ? [asKind] : near), seeHelp(parent)],
  });
}
