import type { Advice, CommandLine } from "../base/advice.ts";
import { unlessAborted } from "../base/clock.ts";
import { Failure, messageOf } from "../base/errors.ts";
import { readTextStream } from "../base/text-file.ts";
import type { Environment } from "../k8s/options.ts";
import { escapeText } from "../render/escape.ts";
import { painted } from "../render/text.ts";
import type { Io } from "./io.ts";
import { type RunningProgress, startProgress } from "./progress.ts";
import { type OutputStream, type Streams, surfaceOf } from "./streams.ts";

export interface Terminal extends Io {
  /** Stops any spinner that a failed command left running. */
  close(): void;
}

export interface TerminalOptions {
  env: Environment;
  signal: AbortSignal;
  formatCommand(command: CommandLine): string;
}

export async function openTerminal(streams: Streams, options: TerminalOptions): Promise<Terminal> {
  const { env, signal, formatCommand } = options;
  const stdout = await surfaceOf(streams.stdout, env);
  const stderr = await surfaceOf(streams.stderr, env);
  const running: RunningProgress[] = [];
  const warned = new Set<string>();

  function write(stream: OutputStream, text: string): void {
    for (const progress of running) progress.clear();
    stream.write(text);
  }

  function tellAll(lines: string[], advice: Advice[] = []): void {
    const steps = advice.flatMap(({ say, run }) =>
      run === undefined
        ? [escapeText(say)]
        : [escapeText(say), `  ${stderr.paint("strong", formatCommand(run))}`],
    );
    write(streams.stderr, [...lines, ...steps].map((line) => `${line}\n`).join(""));
  }

  return {
    stdout,
    stderr,
    formatCommand,
    print: (line, tone) => write(streams.stdout, `${painted(escapeText(line), tone, stdout)}\n`),
    printRendered: (rendered) => write(streams.stdout, rendered),
    tell: (line, tone) => tellAll([painted(escapeText(line), tone, stderr)]),
    tellRendered: (rendered) => write(streams.stderr, rendered),
    advise: (advice) => tellAll([], advice),
    notice: (line, advice) => tellAll([escapeText(line)], advice),
    warn(line, advice, details = []) {
      const headline = `${stderr.paint("pending", "warning:")} ${escapeText(line)}`;
      if (!warned.has(line)) tellAll([headline, ...details.map((each) => `  ${escapeText(each)}`)], advice);
      warned.add(line);
    },
    showError(error) {
      const { message, details, advice } = error instanceof Failure ? error : unexpected(error);
      const headline = `${stderr.paint("alarm", "error:")} ${escapeText(message)}`;
      tellAll([headline, ...details.map((line) => `  ${escapeText(line)}`)], advice);
    },
    async progress(message) {
      const progress = await startProgress(message, streams.stderr, env);
      running.push(progress);
      return progress;
    },
    readStdin: (expectation) => unlessAborted(readTextStream(streams.stdin, expectation), signal),
    close() {
      for (const progress of running) progress.stop();
    },
  };
}

function unexpected(error: unknown): Failure {
  // Kubernetes stores 10,000 levels, which is more than even JSON.stringify can walk.
  if (error instanceof RangeError && error.message.includes("call stack")) {
    return new Failure("an object is nested too deeply to be handled", {
      advice: [
        {
          say: "Find it by naming fewer objects, and correct it with kubectl. If none is, this is a bug in svcat.",
        },
      ],
    });
  }
  return new Failure(`unexpected failure: ${messageOf(error)}`, {
    advice: [
      { say: "This is a bug in svcat. Please report it, with the output of the same command at -v 6." },
    ],
  });
}
