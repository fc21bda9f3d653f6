import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants, tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { eventually } from "../../sandbox/waiting.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const SVCAT = join(ROOT, "bin/svcat.cjs");

/** A string is split at spaces, except inside quotes. */
export type Args = string | string[];

export interface RunOptions {
  /** Added to a minimal environment; undefined removes a variable. */
  env?: Record<string, string | undefined>;
  stdin?: string | Buffer;
  kubeconfig?: string;
  cwd?: string;
}

export interface Result {
  /** After a signal, 128 plus its number, as in a shell. */
  code: number;
  stdout: string;
  stderr: string;
}

export interface Running {
  pid: number;
  result: Promise<Result>;
  /** Both streams so far, without colour or cursor movement. */
  output(): string;
  /** Waits for text that comes after whatever the previous call matched. */
  waitFor(text: string | RegExp): Promise<void>;
  kill(signal?: NodeJS.Signals): void;
}

/** A terminal has one stream: `stdout` and `output` hold it as plain text, and `raw` as it was sent. */
export interface Terminal extends Running {
  result: Promise<Result & { output: string; raw: string }>;
  /** Enter is "\r", Ctrl-C "\x03" and the down arrow "\x1b[B". */
  type(keys: string): void;
}

export function words(args: Args): string[] {
  if (typeof args !== "string") return args;
  const found = args.match(/(?:'[^']*'|"[^"]*"|\S)+/g) ?? [];
  return found.map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2"));
}

/** Runs the built CLI with no cluster, and nothing of the user's environment. */
export function runSvcat(args: Args, options?: RunOptions): Promise<Result> {
  return startSvcat(args, options).result;
}

export function startSvcat(args: Args, options?: RunOptions): Running {
  return startProgram(SVCAT, args, options);
}

export function svcatInTerminal(args: Args, options?: RunOptions & { columns?: number }): Terminal {
  return startInTerminal(SVCAT, args, options);
}

export function startProgram(program: string, args: Args, options: RunOptions = {}): Running {
  const child = spawn(program, words(args), { env: environment(options), cwd: options.cwd });
  const seen = { stdout: "", stderr: "", both: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      seen[stream] += text;
      seen.both += text;
    });
  }
  // A program may exit without reading its input.
  child.stdin.on("error", () => {}).end(options.stdin);
  const result = new Promise<Result>((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => {
      resolve({
        code: code ?? 128 + constants.signals[signal ?? "SIGKILL"],
        stdout: seen.stdout,
        stderr: seen.stderr,
      });
    });
  });
  const kill = (signal?: NodeJS.Signals): void => void child.kill(signal);
  return { pid: child.pid ?? Number.NaN, result, kill, ...observe(() => seen.both, result) };
}

export function startInTerminal(
  program: string,
  args: Args,
  options: RunOptions & { columns?: number } = {},
): Terminal {
  const pty: typeof import("@lydell/node-pty") = createRequire(import.meta.url)("@lydell/node-pty");
  const env = environment({ ...options, env: { TERM: "xterm-256color", ...options.env } });
  const child = pty.spawn(program, words(args), {
    env,
    cwd: options.cwd,
    cols: options.columns ?? 200,
    rows: 50,
  });
  let raw = "";
  let hasEnded = false;
  child.onData((text) => {
    raw += text;
  });
  const result: Terminal["result"] = new Promise((resolve) => {
    child.onExit(({ exitCode, signal }) => {
      hasEnded = true;
      const output = plain(raw);
      resolve({ code: signal ? 128 + signal : exitCode, stdout: output, stderr: "", output, raw });
    });
  });
  return {
    pid: child.pid,
    result,
    kill: (signal = "SIGTERM") => void (hasEnded || child.kill(signal)),
    type: (keys) => child.write(keys),
    ...observe(() => raw, result),
  };
}

export function environment({ env, kubeconfig }: RunOptions): Record<string, string> {
  const variables = {
    PATH: [dirname(process.execPath), "/usr/bin", "/bin"].join(delimiter),
    HOME: join(tmpdir(), "svcat-test-no-home"),
    // Tests share compiled code, though each has a home of its own.
    XDG_CACHE_HOME: join(ROOT, "node_modules/.cache"),
    LANG: "C.UTF-8",
    KUBECONFIG: kubeconfig,
    ...env,
  };
  return Object.fromEntries(
    Object.entries(variables).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}

function plain(text: string): string {
  return stripVTControlCharacters(text).replaceAll("\r", "");
}

function observe(read: () => string, result: Promise<unknown>): Pick<Running, "output" | "waitFor"> {
  const output = (): string => plain(read());
  let position = 0;
  let hasEnded = false;
  const end = (): void => {
    hasEnded = true;
  };
  result.then(end, end);
  const waitFor = async (text: string | RegExp): Promise<void> => {
    const wanted = (): string => `${text} in:\n${output()}`;
    await eventually(wanted, () => {
      const rest = output().slice(position);
      const match = typeof text === "string" ? text : text.exec(rest)?.[0];
      const index = match === undefined ? -1 : rest.indexOf(match);
      if (index < 0 && hasEnded) throw new Error(`The program ended without printing ${wanted()}`);
      if (index >= 0) position += index + (match?.length ?? 0);
      return index >= 0;
    });
  };
  return { output, waitFor };
}
