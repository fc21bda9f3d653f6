import { Argument, type Command } from "commander";
import type { Context } from "../cli/context.ts";
import { withExamples } from "../cli/examples.ts";
import { scripts } from "./scripts.ts";

export function addCompletion(parent: Command, { io }: Context): void {
  const command = parent
    .command("completion")
    .summary("Print the completion script for bash, zsh or fish")
    .description(
      "Print a script that completes the commands, flags and live names of svcat. " +
        "For kubectl svcat, kubectl's own completion is enough once kubectl_complete-svcat is on PATH.",
    )
    .addArgument(new Argument("<shell>").choices(Object.keys(scripts)))
    .action((shell: keyof typeof scripts) => io.printRendered(scripts[shell]));
  withExamples(command, [
    ["In ~/.bashrc", 'eval "$({svcat} completion bash)"'],
    ["In ~/.zshrc, after compinit", 'eval "$({svcat} completion zsh)"'],
    ["In ~/.config/fish/config.fish", "{svcat} completion fish | source"],
  ]);
}
