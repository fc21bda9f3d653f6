import { setMaxListeners } from "node:events";
import type { Command } from "commander";
import { type Clock, systemClock } from "./base/clock.ts";
import { exitCodeOf, exitCodes, Interrupted } from "./base/errors.ts";
import { version } from "./base/version.ts";
import { AlreadyReported } from "./commands/cli/already-reported.ts";
import { descendantsOf } from "./commands/cli/command-tree.ts";
import type { Context } from "./commands/cli/context.ts";
import { parseArgv } from "./commands/cli/parse-argv.ts";
import { createProgram, runProgram } from "./commands/cli/program.ts";
import { useCaseContext } from "./commands/cli/use-case-context.ts";
import { createSession, type Session } from "./engine/session.ts";
import type { Cluster, ConnectionFlags } from "./k8s/cluster.ts";
import type { Environment } from "./k8s/options.ts";
import { formatCommand, type GlobalFlags, type ProgramName } from "./terminal/format-command.ts";
import type { Io } from "./terminal/io.ts";
import { openTerminal } from "./terminal/open.ts";
import { createPrompter } from "./terminal/prompter.ts";
import type { Streams } from "./terminal/streams.ts";

/** All that a run needs of the process around it. */
export interface Host extends Streams {
  programName: ProgramName;
  /** Where the executables are. */
  binDirectory: string;
  env: Environment;
  parentPid?: number;
  clock?: Clock;
  /** Aborts on Ctrl-C. */
  signal: AbortSignal;
  /** Aborts when nothing reads stdout any more. */
  stdoutClosed?: AbortSignal;
}

/** Runs one command line, without the program's name, and returns its exit code. */
export async function main(argv: readonly string[], host: Host): Promise<number> {
  if (argv[0] !== "__complete") {
    return withContext(argv, host, (program, context) =>
      runProgram(program, parseArgv(program, argv), context),
    );
  }
  return withContext(argv, await unattended(host), async (program, context) => {
    const { complete } = await import("./commands/completion/complete.ts");
    await complete(program, argv.slice(1), context);
  });
}

async function withContext(
  argv: readonly string[],
  host: Host,
  work: (program: Command, context: Context) => Promise<void>,
): Promise<number> {
  const { env, clock = systemClock, programName, binDirectory } = host;
  const stop = new AbortController();
  const { signal } = stop;
  // In bulk work many tasks sleep on it at once, and Node would warn of a leak.
  setMaxListeners(0, signal);
  whenAborted(host.signal, () => stop.abort());

  let session: Promise<Session> | undefined;
  let running: Command | undefined;
  const globals = (): GlobalFlags => givenFlags(program);
  const io = await openTerminal(host, {
    env,
    signal,
    formatCommand: (line) => formatCommand(line, programName, globals()),
  });
  const context: Context = {
    io,
    prompter: createPrompter(host, signal),
    clock,
    signal,
    env,
    binDirectory,
    globals,
    callers: async () => (await import("./base/ancestors.ts")).commandLinesFrom(host.parentPid ?? 0),
    connect: (flags) => connect(flags, context, host, running),
    useCase: (flags) => useCaseContext(context, flags?.yes),
    session: () =>
      (session ??= context
        .connect(globals())
        .then((cluster) => createSession({ cluster, clock, signal, reporter: io }))),
  };
  const program = createProgram(programName, context, argv);
  program.hook("preAction", (_, command) => {
    running = command;
  });

  const isWatching = (): boolean => descendantsOf(program).some((command) => command.getOptionValue("watch"));
  // Only a watch exists for its reader alone. Anything else finishes its work, and its exit code stays true.
  whenAborted(host.stdoutClosed, () => isWatching() && stop.abort());

  try {
    await work(program, context);
    return host.signal.aborted && isWatching() ? exitCodes.interrupted : exitCodes.done;
  } catch (error) {
    io.close();
    if (!signal.aborted) return report(error, io);
    if (!host.signal.aborted) return exitCodes.done;
    return report(error instanceof Interrupted ? error : new Interrupted({ cause: error }), io);
  } finally {
    io.close();
    (await session?.catch(() => undefined))?.cluster.close();
  }
}

/** Nothing may ask or warn while the user is still typing. */
async function unattended(host: Host): Promise<Host> {
  const { Readable } = await import("node:stream");
  return { ...host, stdin: Readable.from([]), stderr: { write() {} } };
}

function report(error: unknown, io: Io): number {
  if (!(error instanceof AlreadyReported)) io.showError(error);
  return exitCodeOf(error);
}

/** As in kubectl, a flag with an empty value counts as not given. */
function givenFlags(program: Command): GlobalFlags {
  const given = Object.entries(program.opts()).filter(([, value]) => value?.length !== 0);
  return Object.fromEntries(given);
}

async function connect(
  flags: ConnectionFlags,
  { io, env, signal, clock }: Context,
  host: Host,
  command: Command | undefined,
): Promise<Cluster> {
  return (await import("./k8s/connect.ts")).connect(flags, {
    env,
    signal,
    clock,
    reporter: io,
    log: (line: string) => io.tell(line, "quiet"),
    stdinIsTerminal: () => host.stdin.isTTY === true,
    timeout: command?.getOptionValue("timeout"),
    waits: command?.name() === "wait" || command?.getOptionValue("wait"),
    userAgent: `kubectl-svcat/${version}`,
  });
}

function whenAborted(signal: AbortSignal | undefined, act: () => void): void {
  if (signal?.aborted) act();
  else signal?.addEventListener("abort", act, { once: true });
}
