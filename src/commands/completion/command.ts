import type { CommandSpec } from "../cli/command-spec.ts";
import { scripts } from "./scripts.ts";

export const completionCommand: CommandSpec = {
  name: "completion",
  summary: "Print the completion script for bash, zsh or fish",
  description:
    "Print a script that completes the commands, flags and live names of svcat. " +
    "For kubectl svcat, kubectl's own completion is enough once kubectl_complete-svcat is on PATH.",
  operands: "<shell>",
  choices: Object.keys(scripts),
  examples: [
    ["In ~/.bashrc", 'eval "$({svcat} completion bash)"'],
    ["In ~/.zshrc, after compinit", 'eval "$({svcat} completion zsh)"'],
    ["In ~/.config/fish/config.fish", "{svcat} completion fish | source"],
  ],
  run: ({ io }, shell: keyof typeof scripts) => io.printRendered(scripts[shell]),
};
