import type { Command } from "commander";
import { listedSubcommandsOf, wordsOf } from "../src/commands/cli/command-tree.ts";
import type { Context } from "../src/commands/cli/context.ts";
import { type Definition, manualOf } from "../src/commands/cli/manual.ts";
import { createProgram } from "../src/commands/cli/program.ts";

export const referencePath = new URL("../docs/commands.md", import.meta.url);

/** The commands, to be looked at and never run. */
export function describedProgram(): Command {
  return createProgram("svcat", {} as Context);
}

export function commandReference(): string {
  const program = describedProgram();
  const { groups, flags } = manualOf(program);
  const commands = runnablesUnder(program);
  const overview = groups.flatMap(({ title, entries }) => {
    const members = commands.filter((command) => entries.some(([verb]) => verb === wordsOf(command)[0]));
    return table(
      title,
      members.map((command) => [link(command), command.summary()]),
    );
  });
  const blocks = [
    "# Commands",
    "`svcat` and `kubectl svcat` are the same program. This page is generated from its help by `npm run docs`.",
    ...overview,
    ...program.commands.flatMap(otherKinds),
    "## Global flags",
    ...table("Flag", flags.map(asCode)),
    ...commands.flatMap(section),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function runnablesUnder(parent: Command): Command[] {
  return listedSubcommandsOf(parent).flatMap((command) =>
    command.commands.length > 0 ? runnablesUnder(command) : [command],
  );
}

function otherKinds(verb: Command): string[] {
  const kinds = manualOf(verb).unlisted.map((kind) => `\`${kind}\``);
  return kinds.length === 0
    ? []
    : [`\`${verb.name()}\` also takes the kinds of [other operators](operators.md): ${kinds.join(", ")}.`];
}

function section(command: Command): string[] {
  const { description, usage, aliases, operands, flags, examples } = manualOf(command);
  return [
    `## ${wordsOf(command).join(" ")}`,
    `\`${usage}\``,
    prose(description),
    ...(aliases.length === 0 ? [] : [`Aliases: ${aliases.map((alias) => `\`${alias}\``).join(", ")}.`]),
    ...table("Argument", operands.map(asCode)),
    ...table("Flag", flags.map(asCode)),
    `\`\`\`sh\n${examples.map(([comment, line]) => `# ${comment}\n${line}\n`).join("\n")}\`\`\``,
  ];
}

function link(command: Command): string {
  return `[${wordsOf(command).join(" ")}](#${wordsOf(command).join("-")})`;
}

function asCode([term, meaning]: Definition): Definition {
  return [`\`${term}\``, meaning];
}

function table(heading: string, entries: Definition[]): string[] {
  const rows = entries.map(([term, meaning]) =>
    [term, prose(meaning)].map((cell) => cell.replaceAll("|", "\\|")),
  );
  const lines = [[heading, "Description"], ["---", "---"], ...rows].map(
    (cells) => `| ${cells.join(" | ")} |`,
  );
  return entries.length === 0 ? [] : [lines.join("\n")];
}

function prose(text: string): string {
  return text.replace(/[<*~$[]/g, "\\$&");
}
