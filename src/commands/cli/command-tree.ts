import { type Command, Option } from "commander";

const helpOption = new Option("-h, --help", "Show this help");

/** The command, then its parents up to the program. */
export function ancestryOf(command: Command): Command[] {
  return command.parent === null ? [command] : [command, ...ancestryOf(command.parent)];
}

export function programOf(command: Command): Command {
  return command.parent === null ? command : programOf(command.parent);
}

/** The words that name the command, without the program's own. */
export function wordsOf(command: Command): string[] {
  return command.parent === null ? [] : [...wordsOf(command.parent), command.name()];
}

export function descendantsOf(command: Command): Command[] {
  return command.commands.flatMap((child) => [child, ...descendantsOf(child)]);
}

/** Leaves out the hidden ones, which are the less usual kinds of `get` and `describe`. */
export function listedSubcommandsOf(parent: Command): Command[] {
  const visible = parent.createHelp().visibleCommands(parent);
  return parent.commands.filter((command) => visible.includes(command));
}

export function subcommandOf(parent: Command, word: string): Command | undefined {
  return parent.commands.find((command) => command.name() === word || command.aliases().includes(word));
}

/** Every flag that the command takes, the global ones included. */
export function optionsOf(command: Command): Option[] {
  return [...ancestryOf(command).flatMap(({ options }) => options), helpOption];
}
