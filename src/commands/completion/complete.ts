// Answers in the format of cobra, which is what kubectl expects of kubectl_complete-svcat.
import type { Command } from "commander";
import { parseDuration } from "../../base/duration.ts";
import { resourceNoun } from "../../engine/kind-names.ts";
import { escapeText } from "../../render/escape.ts";
import { listedSubcommandsOf, optionsOf, subcommandOf } from "../cli/command-tree.ts";
import type { Context } from "../cli/context.ts";
import { type Flag, type Invocation, parseArgv } from "../cli/parse-argv.ts";
import { type Candidate, flagValues, kindAndName, operandValues } from "./names.ts";

const directives = { files: ":0", noFiles: ":4", noFilesOrSpace: ":6" };

/** Leaves the rest of a second for Node to start. */
const defaultTimeout = 700;

/** Shells paste a candidate as it is, and some expand it first, so one that needs quoting is not offered. */
const plainWord = /^(?![:=])[\p{L}\p{N}_@%+=:,./-]+$/u;

interface Answer {
  /** The part of the last word that candidates must start with. */
  typed: string;
  candidates: Candidate[] | "files";
}

/** The last word is the one under the cursor. Whatever goes wrong, the answer is no candidates. */
export async function complete(program: Command, words: readonly string[], context: Context): Promise<void> {
  const timeout = parseDuration(context.env.SVCAT_COMPLETION_TIMEOUT ?? "") ?? defaultTimeout;
  const answered = new AbortController();
  const answer = await Promise.race([
    answerFor(program, words.slice(0, -1), words.at(-1) ?? "", context),
    context.clock.sleep(timeout, answered.signal),
  ]).catch(() => undefined);
  answered.abort();
  context.io.printRendered(renderAnswer(answer ?? { typed: "", candidates: [] }));
}

function renderAnswer({ typed, candidates }: Answer): string {
  if (candidates === "files") return `${directives.files}\n`;
  const offered = new Map(candidates.filter(([word]) => word.startsWith(typed) && plainWord.test(word)));
  const lines = [...offered].map(([word, about]) => (about ? `${word}\t${escapeText(about)}` : word));
  const unfinished = offered.size > 0 && [...offered.keys()].every((word) => /[/=]$/.test(word));
  return `${[...lines, unfinished ? directives.noFilesOrSpace : directives.noFiles].join("\n")}\n`;
}

async function answerFor(
  program: Command,
  before: string[],
  current: string,
  context: Context,
): Promise<Answer> {
  const [, flagName, attached = ""] = /^(-[^=]+)=(.*)$/s.exec(current) ?? [];
  const invocation = parseArgv(program, flagName === undefined ? before : [...before, flagName]);
  const { command, flags } = invocation;
  applyGlobalFlags(program, flags);

  const last = flags.at(-1);
  if (last !== undefined && (flagName !== undefined || (last.option.required && last.value === undefined))) {
    const typed = flagName === undefined ? current : attached;
    return { typed, candidates: await flagValues(last.option, invocation, context) };
  }
  if (current.startsWith("-")) {
    const options = optionsOf(command).filter(({ hidden }) => !hidden);
    return { typed: current, candidates: options.map(({ long = "", description }) => [long, description]) };
  }
  return { typed: current, candidates: await wordsAfter(invocation, current, context) };
}

async function wordsAfter(invocation: Invocation, typed: string, context: Context): Promise<Candidate[]> {
  const { command, operands } = invocation;
  if (command.name() === "help" && command.parent !== null) {
    return subcommandsOf(parseArgv(command.parent, operands).command, typed);
  }
  if (command.commands.length > 0 && operands.length === 0) {
    const own = subcommandsOf(command, typed).filter(([word]) => word.startsWith(typed));
    return own.length === 0 && subcommandOf(command, resourceNoun) ? kindAndName(typed, context) : own;
  }
  const declared = command.registeredArguments;
  const argument = declared[operands.length] ?? declared.find(({ variadic }) => variadic);
  if (argument === undefined) return [];
  return argument.argChoices?.map((choice) => [choice, ""]) ?? operandValues(invocation, typed, context);
}

/** The less usual kinds are offered only once something has been typed. */
function subcommandsOf(parent: Command, typed: string): Candidate[] {
  const commands = typed === "" ? listedSubcommandsOf(parent) : parent.commands;
  return commands.map((command) => [command.name(), command.summary()]);
}

/** So that names come from the cluster and namespace that the line already chooses. */
function applyGlobalFlags(program: Command, flags: Flag[]): void {
  for (const { option, value } of flags) {
    if (!program.options.includes(option) || (option.required && value === undefined)) continue;
    const key = option.attributeName();
    const given = option.required ? value : value === undefined || value === "true";
    program.setOptionValue(key, option.parseArg?.(value ?? "", program.getOptionValue(key)) ?? given);
  }
}
