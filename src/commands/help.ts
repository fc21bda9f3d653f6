import type { Command } from "commander";
import type { Surface } from "../render/surface.ts";
import { indent } from "../render/text.ts";
import { wrap } from "../render/wrap.ts";
import type { CommandSpec, Example } from "./cli/command-spec.ts";
import { programOf, subcommandOf } from "./cli/command-tree.ts";
import { type Definition, manualOf } from "./cli/manual.ts";
import { unknownCommand } from "./cli/parse-argv.ts";

const widest = 100;
/** Some terminals wrap a line that fills all of their 80 columns. */
const screenWidth = 79;
const narrowestMeaning = 30;
const widestTerm = 34;
const everydayFlags = /--(?:namespace|context|kubeconfig|operator) /;

export const helpCommand: CommandSpec = {
  name: "help",
  summary: "Say what each command does, or show the help of one",
  description: "Say what each command does. Given a command, show its help, as --help does.",
  operands: "[command...]",
  examples: [
    ["Every command, with a line about each", "help"],
    ["Show how to list plans", "help get plans"],
  ],
  run: ({ io }, words: string[], _flags: object, command: Command) =>
    io.printRendered(renderHelp(words.reduce(requireSubcommand, programOf(command)), io.stdout)),
};

export const optionsCommand: CommandSpec = {
  name: "options",
  summary: "List the flags that every command takes",
  description:
    "List the flags that every command takes. Those that choose a cluster or an identity are kubectl's.",
  examples: [["List the global flags", "options"]],
  run: ({ io }, _flags: object, command: Command) =>
    io.printRendered(renderEntries(alignFlags(manualOf(programOf(command)).flags), widthOf(io.stdout))),
};

function requireSubcommand(parent: Command, word: string): Command {
  const command = subcommandOf(parent, word);
  if (command === undefined) throw unknownCommand(word, parent);
  return command;
}

/** The program's own --help, which fits a screen of 80 by 24. `help` has the long form. */
export function renderOverview(program: Command, surface: Surface): string {
  const { description, usage, groups, examples } = manualOf(program);
  const width = Math.min(widthOf(surface), screenWidth);
  const heading = (title: string): string => surface.paint("strong", `${title}:`);
  const commented = (title: string, lines: Example[]): string => {
    const margin = Math.max(...lines.map(([, line]) => line.length)) + 2;
    const shown = lines.map(
      ([comment, line]) => line.padEnd(margin) + surface.paint("quiet", `# ${comment}`),
    );
    return `${heading(title)}\n${indent(`${shown.join("\n")}\n`)}`;
  };
  const tasks = groups.map(
    ({ title, entries }): Definition => [`${title}:`, entries.map(([verb]) => verb).join(", ")],
  );
  return [
    renderProse(description, width),
    `${heading("Usage")} ${usage}\n`,
    renderEntries(tasks, width),
    commented("Examples", examples),
    commented("More help", [
      ["What each command does", `${program.name()} help`],
      ["Its flags and examples", `${program.name()} COMMAND --help`],
      ["The global flags, such as -n and --context", `${program.name()} options`],
    ]),
  ].join("\n");
}

export function renderHelp(command: Command, surface: Surface): string {
  const program = programOf(command);
  const { description, usage, aliases, groups, unlisted, operands, flags, examples } = manualOf(command);
  const width = widthOf(surface);
  const section = (title: string, body: string): string =>
    body && `${surface.paint("strong", `${title}:`)}\n${indent(body)}`;
  const list = (title: string, entries: Definition[], among = entries): string =>
    section(title, renderEntries(entries, width - 2, among));
  const shown = examples.map(([comment, line]) => `${surface.paint("quiet", `# ${comment}`)}\n${line}\n`);
  const subcommands = groups.flatMap(({ entries }) => entries);
  return [
    renderProse(description, width),
    section("Usage", `${usage}\n`),
    section("Aliases", aliases.length === 0 ? "" : `${aliases.join(", ")}\n`),
    ...groups.map(({ title, entries }) => list(title, entries, subcommands)),
    section("Other kinds", unlisted.length === 0 ? "" : renderProse(unlisted.join(", "), width - 2)),
    list("Arguments", operands),
    section("Examples", shown.join("\n")),
    list("Flags", command === program ? [] : alignFlags(flags)),
    list("Global flags", alignFlags(manualOf(program).flags.filter(([term]) => everydayFlags.test(term)))),
    (subcommands.length === 0 ? "" : `For more about a command: ${usage.replace("[flags]", "--help")}\n`) +
      `For every global flag: ${program.name()} options\n`,
  ]
    .filter((text) => text !== "")
    .join("\n");
}

function widthOf({ width = widest }: Surface): number {
  return Math.min(width, widest);
}

function renderProse(text: string, width: number): string {
  const lines = text.split("\n").flatMap((line) => wrapPlain(line, width));
  return `${lines.join("\n")}\n`;
}

function alignFlags(flags: Definition[]): Definition[] {
  return flags.map(([term, meaning]) => [term.startsWith("--") ? `    ${term}` : term, meaning]);
}

function renderEntries(entries: Definition[], width: number, alignedWith = entries): string {
  const margin = Math.min(widestTerm, Math.max(...alignedWith.map(([term]) => term.length))) + 2;
  return entries
    .map(([term, meaning]) => {
      const nextLine = `\n${" ".repeat(margin)}`;
      const lines = wrapPlain(meaning, Math.max(narrowestMeaning, width - margin));
      return `${term.length + 2 > margin ? term + nextLine : term.padEnd(margin)}${lines.join(nextLine)}\n`;
    })
    .join("");
}

function wrapPlain(text: string, width: number): string[] {
  return wrap(text, width, ({ length }) => length);
}
