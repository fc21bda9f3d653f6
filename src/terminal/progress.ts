import type { Progress } from "../base/reporter.ts";
import type { Environment } from "../k8s/options.ts";
import { escapeText } from "../render/escape.ts";
import { isInteractive, type OutputStream, wantsColour } from "./streams.ts";

export interface RunningProgress extends Progress {
  /** Makes room for other output. */
  clear(): void;
}

export async function startProgress(
  message: string,
  stream: OutputStream,
  env: Environment,
): Promise<RunningProgress> {
  // A terminal that reports no width would have the spinner erase lines without end.
  const animated = isInteractive(stream, env) && Boolean(stream.columns);
  return animated ? startSpinner(message, stream, env) : startLines(message, stream);
}

function startLines(first: string, stream: OutputStream): RunningProgress {
  let last: string | undefined;
  const update = (message: string): void => {
    if (message !== last) stream.write(`${escapeText(message)}\n`);
    last = message;
  };
  update(first);
  return { update, clear() {}, stop() {} };
}

async function startSpinner(first: string, stream: OutputStream, env: Environment): Promise<RunningProgress> {
  const { default: ora } = await import("ora");
  const spinner = ora({
    text: escapeText(first),
    stream: stream as NodeJS.WriteStream,
    color: wantsColour(stream, env) ? "cyan" : false,
    isEnabled: true,
    // The terminal is left as it is, so Ctrl-C stays a signal and a killed run leaves nothing to restore.
    discardStdin: false,
    hideCursor: false,
  }).start();
  return {
    update(message) {
      spinner.text = escapeText(message);
    },
    clear: () => void spinner.clear(),
    stop: () => void spinner.stop(),
  };
}
