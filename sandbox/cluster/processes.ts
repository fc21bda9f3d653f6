import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, mkdtempSync, openSync, readFileSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { eventually } from "../waiting.ts";

// Each script reads a pipe from this process. The kernel closes it however we end, SIGKILL included.
const RUN_UNTIL_PIPE_CLOSES = 'exec 3<&0; (read -r _ <&3; kill -s KILL 0) & exec "$@" </dev/null 3<&-';
const REMOVE_WHEN_PIPE_CLOSES = 'read -r _; [ -d "$1" ] && sleep 1; rm -rf "$1"';

export interface Daemon {
  pid: number;
  /** Waits for the probe to pass, and fails with the end of the log if the program exits first. */
  ready(probe: () => Promise<unknown>): Promise<void>;
  /** The end of the log, if the program has exited. */
  failure(): string | undefined;
  log(): string;
  stop(): Promise<void>;
}

/** A private directory, and the programs that run in it. Neither outlives this process. */
export class Workspace {
  /** Without links, as a program that runs in it sees it. macOS's temporary directory is behind one. */
  readonly directory = realpathSync(mkdtempSync(join(tmpdir(), "svcat-sandbox-")));
  private readonly daemons: Daemon[] = [];
  private readonly janitor = tether(REMOVE_WHEN_PIPE_CLOSES, [this.directory], "ignore");

  path(name: string): string {
    return join(this.directory, name);
  }

  run(program: string, args: string[], env: NodeJS.ProcessEnv = {}): Daemon {
    const log = this.path(`${basename(program)}-${this.daemons.length}.log`);
    const output = openSync(log, "a");
    const child = tether(RUN_UNTIL_PIPE_CLOSES, [program, ...args], output, env);
    closeSync(output);
    const exited = new Promise((resolve) => child.once("exit", resolve));
    const failure = (): string | undefined =>
      child.exitCode === null && child.signalCode === null
        ? undefined
        : `${basename(program)} exited:\n${readFileSync(log, "utf8").slice(-3000)}`;
    let lastError = "";
    const passes = async (probe: () => Promise<unknown>): Promise<unknown> => {
      if (failure()) throw new Error(failure());
      return probe().catch((error) => {
        lastError = error.message;
        return false;
      });
    };
    const daemon: Daemon = {
      pid: child.pid ?? Number.NaN,
      failure,
      log: () => readFileSync(log, "utf8"),
      ready: async (probe) =>
        void (await eventually(
          () => `${program} to start: ${lastError}`,
          () => passes(probe),
          120_000,
        )),
      stop: async () => {
        child.ref();
        child.stdin?.destroy();
        await exited;
      },
    };
    this.daemons.push(daemon);
    return daemon;
  }

  async remove(): Promise<void> {
    await Promise.all(this.daemons.map((daemon) => daemon.stop()));
    await rm(this.directory, { recursive: true, force: true });
    this.janitor.stdin?.destroy();
  }
}

/** Starts a script in a process group of its own, with none of the user's environment. */
function tether(script: string, args: string[], output: number | "ignore", env = {}): ChildProcess {
  const child = spawn("/bin/sh", ["-c", script, "sh", ...args], {
    detached: true,
    stdio: ["pipe", output, output],
    env: { PATH: process.env.PATH, ...env },
  });
  child.unref();
  (child.stdin as Socket).unref();
  return child;
}
