import { Declined, Interrupted } from "../base/errors.ts";
import { escapeText } from "../render/escape.ts";
import type { Choice, Prompter } from "./io.ts";
import type { Streams } from "./streams.ts";

export function createPrompter(streams: Streams, signal: AbortSignal): Prompter {
  async function ask<T>(type: string, question: string, settings: object): Promise<T> {
    const { default: inquirer } = await import("inquirer");
    const { stdin: input, stderr: output } = streams;
    // Ctrl-D closes the line reader without a word, which would leave the question open for ever.
    const ended = new AbortController();
    const end = (): void => ended.abort();
    const watchKeys = (_: unknown, key?: { ctrl?: boolean; name?: string }): void => {
      if (key?.ctrl && key.name === "d") end();
    };
    input.on("keypress", watchKeys).on("end", end);
    const context = { input, output, signal: AbortSignal.any([signal, ended.signal]) };
    try {
      const prompt = inquirer.createPromptModule(
        context as Parameters<typeof inquirer.createPromptModule>[0],
      );
      const questions = [{ type, name: "answer", message: escapeText(question), ...settings }];
      return (await prompt(questions as never)).answer as T;
    } catch (cause) {
      if (ended.signal.aborted) throw new Declined("the input ended before an answer", { cause });
      if (signal.aborted || (cause as Error).name === "ExitPromptError") throw new Interrupted({ cause });
      throw cause;
    } finally {
      input.off("keypress", watchKeys).off("end", end);
    }
  }

  return {
    get available() {
      return streams.stdin.isTTY === true && streams.stderr.isTTY === true;
    },
    confirm: (question) => ask("confirm", question, { default: false }),
    input: (question, { check, isSecret } = {}) =>
      ask(isSecret ? "password" : "input", question, {
        mask: isSecret,
        async validate(answer: string) {
          const problem = await check?.(answer);
          return problem === undefined ? true : escapeText(problem);
        },
      }),
    search: (question, find) =>
      ask("search", question, { source: (term = "") => find(term).map(escapeChoice) }),
  };
}

function escapeChoice({ label, description, value }: Choice<unknown>): object {
  return { name: escapeText(label), description: description && escapeText(description), value };
}
