import type { Command, Option } from "commander";
import type { Context } from "./context.ts";

/** A comment, and a command line without the program's name, or with `{svcat}` where that does not come first. */
export type Example = [comment: string, line: string];

/** One command: its help, its flags, and what it does. */
export interface CommandSpec {
  name: string;
  aliases?: string[];
  /** Its parent's help only names it. */
  hidden?: boolean;
  summary: string;
  description: string;
  /** In commander's notation, such as `<name>` or `[names...]`; or one of those with its line of help. */
  operands?: string | [operand: string, description: string];
  /** What the operand may be. */
  choices?: string[];
  /** Takes more words than it has operands, as in `KIND NAME`. They are all in `command.args`. */
  allowsExcess?: boolean;
  options?(): Option[];
  examples: Example[];
  /** After the context come each operand, the flags, and commander's `Command`. */
  run(context: Context, ...parsed: never[]): Promise<void> | void;
}

export const examplesByCommand = new WeakMap<Command, Example[]>();

export function addCommand(parent: Command, spec: CommandSpec, context: Context): void {
  const { operands, choices } = spec;
  const command = parent
    .command(spec.name, { hidden: spec.hidden })
    .aliases(spec.aliases ?? [])
    .summary(spec.summary)
    .description(spec.description)
    .allowExcessArguments(spec.allowsExcess ?? false)
    .action((...parsed) => spec.run(context, ...(parsed as never[])));
  if (Array.isArray(operands)) command.argument(...operands);
  else if (operands) command.arguments(operands);
  if (choices) command.registeredArguments[0]?.choices(choices);
  for (const option of spec.options?.() ?? []) command.addOption(option);
  examplesByCommand.set(command, spec.examples);
}
