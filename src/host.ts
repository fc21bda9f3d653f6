// The only file that touches `process`.
import { join } from "node:path";
import { exitCodes, messageOf } from "./base/errors.ts";
import { cacheDirectoryFor, openCodeCache } from "./code-cache.ts";
import { escapeText } from "./render/escape.ts";
import { outputTo } from "./terminal/descriptor.ts";
import type { ProgramName } from "./terminal/format-command.ts";

/** How long a command has, after Ctrl-C, to say what it left undone. */
const grace = 3000;

const readerGone: (string | undefined)[] = ["EPIPE", "ECONNRESET"];

const stderr = outputTo(
  2,
  () => process.stderr,
  () => {},
);

export async function run(
  programName: ProgramName,
  binDirectory: string,
  argv = process.argv.slice(2),
): Promise<void> {
  // Of all that we use, Node gained this last.
  if (typeof URL.parse !== "function") {
    return fail(`svcat cannot run on Node.js ${process.versions.node}. Install Node.js 20.19+ or 22.13+.`);
  }
  const interrupt = new AbortController();
  process.on("SIGINT", () => {
    if (interrupt.signal.aborted) process.exit(exitCodes.interrupted);
    setTimeout(() => process.exit(exitCodes.interrupted), grace).unref();
    interrupt.abort();
  });
  process.on("uncaughtException", (error) => {
    fail(`unexpected failure: ${messageOf(error)}`);
    process.exit(exitCodes.failed);
  });

  const stdoutClosed = new AbortController();
  let outputLost = false;
  const onStdoutError = (error: NodeJS.ErrnoException): void => {
    if (!readerGone.includes(error.code) && !stdoutClosed.signal.aborted) {
      outputLost = true;
      fail(`the output could not be written: ${error.message}`);
    }
    stdoutClosed.abort();
  };

  const dist = join(binDirectory, "..", "dist");
  const cache = openCodeCache(
    cacheDirectoryFor(process.env, process.geteuid?.()),
    `${process.version}-${process.arch}`,
  );
  const verb = /^[a-z_]{1,12}$/.exec(argv[0] ?? "")?.[0];
  const { main } = cache.load(join(dist, "main.cjs"), verb) as typeof import("./main.ts");

  // Should the event loop run dry before `main` returns, that is not success.
  process.exitCode = exitCodes.failed;
  const exitCode = await main(argv, {
    programName,
    binDirectory,
    // Opening stdin takes time, and most commands never read it.
    get stdin() {
      return process.stdin;
    },
    stdout: outputTo(1, () => process.stdout, onStdoutError),
    stderr,
    env: process.env,
    parentPid: process.ppid,
    signal: interrupt.signal,
    stdoutClosed: stdoutClosed.signal,
  });
  process.exitCode = exitCode === exitCodes.done && outputLost ? exitCodes.failed : exitCode;
  // A mistyped verb gets no entry.
  if (exitCode !== exitCodes.usage) cache.save();
}

function fail(message: string): void {
  stderr.write(`error: ${escapeText(message)}\n`);
  process.exitCode = exitCodes.failed;
}
