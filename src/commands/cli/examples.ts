import type { Command } from "commander";

/** A comment, and a command line without the program's name. */
export type Example = [comment: string, line: string];

const examples = new WeakMap<Command, Example[]>();

/** A line that does not start with the program marks its place with `{svcat}`: `eval "$({svcat} get …)"`. */
export function withExamples(command: Command, list: Example[]): Command {
  examples.set(command, list);
  return command;
}

export function examplesOf(command: Command, programName: string): Example[] {
  return (examples.get(command) ?? []).map(([comment, line]) => [
    comment,
    line.includes("{svcat}") ? line.replaceAll("{svcat}", programName) : `${programName} ${line}`,
  ]);
}
