// What there is to say about a command. The help and docs/commands.md are two renderings of it.

import type { Command, Option } from "commander";
import { groupBy } from "../../base/group-by.ts";
import { listOf } from "../../base/words.ts";
import { type Example, examplesByCommand } from "./command-spec.ts";
import { listedSubcommandsOf, programOf, wordsOf } from "./command-tree.ts";

export type Definition = [term: string, meaning: string];

export interface Manual {
  description: string;
  usage: string;
  aliases: string[];
  /** Subcommands, by task. */
  groups: { title: string; entries: Definition[] }[];
  /** Subcommands that are only named. */
  unlisted: string[];
  operands: Definition[];
  flags: Definition[];
  examples: Example[];
}

export function manualOf(command: Command): Manual {
  const programName = programOf(command).name();
  const own = examplesOf(command, programName);
  const listed = listedSubcommandsOf(command);
  const borrowed = listed.flatMap((child) => examplesOf(child, programName).slice(0, 1));
  return {
    description: command.description() || `${command.summary()}.`,
    usage: [programName, ...wordsOf(command), ...operandsOf(command), "[flags]"].join(" "),
    aliases: command.aliases(),
    groups: groupsOf(listed),
    unlisted: command.commands.filter((child) => !listed.includes(child)).map((child) => child.name()),
    operands: command.registeredArguments
      .filter(({ description }) => description !== "")
      .map((argument) => [argument.name().toUpperCase(), argument.description]),
    flags: command.options.filter(({ hidden }) => !hidden).map(flagEntry),
    examples: own.length > 0 ? own : borrowed,
  };
}

function examplesOf(command: Command, programName: string): Example[] {
  return (examplesByCommand.get(command) ?? []).map(([comment, line]) => [
    comment,
    line.includes("{svcat}") ? line.replaceAll("{svcat}", programName) : `${programName} ${line}`,
  ]);
}

function operandsOf(command: Command): string[] {
  if (command.commands.length > 0) return ["COMMAND"];
  return command.registeredArguments.map((argument) => {
    const name = argument.name().toUpperCase() + (argument.variadic ? "..." : "");
    return argument.required ? name : `[${name}]`;
  });
}

function groupsOf(commands: Command[]): Manual["groups"] {
  return [...groupBy(commands, (command) => command.helpGroup() || "Commands")].map(([title, members]) => ({
    title,
    entries: members.map((command) => [command.name(), command.summary()]),
  }));
}

function flagEntry(option: Option): Definition {
  const placeholder = /[<[](.+)[>\]]$/.exec(option.flags)?.[1]?.toUpperCase();
  const value = placeholder === undefined ? "" : option.optional ? `[=${placeholder}]` : ` ${placeholder}`;
  const choices = option.argChoices && listOf(option.argChoices.map(withEllipsis), "or");
  const byDefault = option.defaultValueDescription ?? String(option.defaultValue || "");
  const notes = [option.mandatory && "required", choices, byDefault && `default ${byDefault}`]
    .filter(Boolean)
    .join("; ");
  return [
    `${option.short === undefined ? "" : `${option.short}, `}${option.long}${value}`,
    notes === "" ? option.description : `${option.description} (${notes})`,
  ];
}

/** A choice such as `jsonpath=` is followed by text of the user's own. */
function withEllipsis(choice: string): string {
  return choice.endsWith("=") ? `${choice}…` : choice;
}
