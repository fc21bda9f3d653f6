import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { commandReference, describedProgram, referencePath } from "../../scripts/reference.ts";
import { descendantsOf, optionsOf, wordsOf } from "../../src/commands/cli/command-tree.ts";
import { manualOf } from "../../src/commands/cli/manual.ts";
import { parseArgv, runInvocation } from "../../src/commands/cli/parse-argv.ts";
import { createProgram } from "../../src/commands/cli/program.ts";
import { words } from "../support/cli.ts";

const commands = descendantsOf(describedProgram());

test("docs/commands.md is what `npm run docs` writes", () => {
  expect(readFileSync(referencePath, "utf8")).toBe(commandReference());
});

test("every command has a summary and examples, and each of its flags one meaning", () => {
  for (const command of commands) {
    const name = wordsOf(command).join(" ");
    const flags = optionsOf(command).flatMap(({ long, short }) => (short ? [long, short] : [long]));
    expect.soft(command.summary(), name).not.toBe("");
    expect.soft(manualOf(command).examples, name).not.toEqual([]);
    expect.soft(flags, name).toEqual([...new Set(flags.filter(Boolean))]);
  }
});

test("a command is the same when only its own line is defined", () => {
  for (const command of commands) {
    for (const name of [command.name(), ...command.aliases()]) {
      const argv = [...wordsOf(command).slice(0, -1), name];
      const reached = parseArgv(createProgram("svcat", {}, argv), argv).command;
      expect.soft(manualOf(reached), argv.join(" ")).toEqual(manualOf(command));
    }
  }
});

test("every example is a command line that parses", async () => {
  const lines = [describedProgram(), ...commands].flatMap((command) =>
    manualOf(command).examples.map(([, line]) => line),
  );
  for (const line of new Set(lines)) {
    const [, args] = /(?:^|[ (])svcat ((?:'[^']*'|"[^"]*"|[^|><)&'"])*)/.exec(line);
    const program = describedProgram();
    const invocation = parseArgv(program, words(args));
    let ran = false;
    invocation.command.action(() => {
      ran = true;
    });
    await runInvocation(invocation);
    expect(ran, line).toBe(true);
  }
});
