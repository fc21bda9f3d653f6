import { Command, CommanderError } from "commander";
import { UsageError } from "../../base/errors.ts";
import { listOf } from "../../base/words.ts";
import { globalOptions } from "../flags/global.ts";
import { withPlainNames } from "../flags/printed-names.ts";
import { renderHelp, renderOverview } from "../help.ts";
import { examplesByCommand } from "./command-spec.ts";
import { addCommands } from "./command-table.ts";
import { listedSubcommandsOf, wordsOf } from "./command-tree.ts";
import type { Context } from "./context.ts";
import { type Invocation, runInvocation, seeHelp } from "./parse-argv.ts";

/** Given a command line, it leaves out commands that the line cannot reach. */
export function createProgram(name: string, context: Context, argv?: readonly string[]): Command {
  const program = new Command(name)
    .description("Find, provision, bind, diagnose and let go of brokered services on Kubernetes.")
    .helpCommand(false)
    .exitOverride()
    .configureOutput({ outputError() {} });
  for (const option of globalOptions()) program.addOption(option);
  addCommands(program, context, argv);
  examplesByCommand.set(program, [
    ["See what is on offer", "marketplace"],
    ["Get a database", "provision db --type mysql --wait"],
    ["Put its login in a Secret", "bind db --wait"],
    ["See what is stuck, and why", "doctor -A"],
  ]);
  return program;
}

export async function runProgram(program: Command, invocation: Invocation, context: Context): Promise<void> {
  const { command, operands, wantsHelp } = invocation;
  const { io } = context;
  if (command === program) return io.printRendered(renderOverview(program, io.stdout));
  if (wantsHelp) return io.printRendered(renderHelp(command, io.stdout));
  if (command.commands.length > 0 && operands.length === 0) throw missingSubcommand(command);
  try {
    await runInvocation(withPlainNames(invocation));
  } catch (cause) {
    if (!(cause instanceof CommanderError)) throw cause;
    throw new UsageError(cause.message.replace(/^error: /, ""), { advice: [seeHelp(command)], cause });
  }
}

function missingSubcommand(verb: Command): UsageError {
  const names = listedSubcommandsOf(verb).map((command) => command.name());
  return new UsageError(`"${wordsOf(verb).join(" ")}" must be followed by ${listOf(names, "or")}`, {
    advice: [seeHelp(verb)],
  });
}
