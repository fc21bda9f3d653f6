// What a scenario works with: it runs a command line, and follows the advice that this prints.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { promisify, stripVTControlCharacters } from "node:util";
import { expect } from "vitest";
import { systemClock } from "../../src/base/clock.ts";
import { exitCodes } from "../../src/base/errors.ts";
import { type Args, type Result, ROOT, words } from "../support/cli.ts";
import type { World } from "../support/test-world.ts";
import type { PrintedCommand, TracedCli } from "./sites.ts";

/** What each file in `scenarios/` exports as `scenarios`, by name. */
export type Scenarios = Record<string, (scene: Scene) => Promise<void>>;

export interface RetryContext {
  /** Make it with `scene.kubeconfigFor`, so that its namespace is not the scenario's. */
  kubeconfig?: string;
  /** Milliseconds by which the CLI's clock is ahead. */
  ahead?: number;
  /** Every delay takes a hundredth of its time. */
  hurried?: boolean;
  stdin?: string;
  /** Puts the CLI on a terminal. Each pair is a question to wait for, and the keys that answer it. */
  answers?: [question: string, keys: string][];
  /** Ctrl-C is pressed once the CLI has written this. */
  interruptAt?: string;
  env?: Record<string, string>;
}

export interface Output extends Result {
  line: string;
  /** Both streams, in order. */
  text: string;
  printedCommands: PrintedCommand[];
  retryContext: RetryContext;
}

export interface Following extends RetryContext {
  /** A value for each placeholder. Only what the CLI cannot know may be one. */
  fill?: Record<string, string>;
  /** Words that the sentence tells the user to add. */
  add?: string[];
  /** The exit code; by default 0, or for `doctor` also 1. */
  code?: number;
  /** Stands in for a program that the sandbox lacks, such as `cf`. */
  program?(args: string[]): Result | Promise<Result>;
}

/** Text that the advised command prints, or a function that checks what it did. */
export type Effect = string | RegExp | ((result: Result) => unknown);

const placeholders = /(?<=^|[=/])[A-Z]{3,}(?:_[A-Z]+)*(?=$|\/)/g;

export class Scene {
  /** Its namespace holds nothing, so advice that forgets -n misses its object. */
  readonly kubeconfig: string;

  constructor(
    readonly world: World,
    private readonly cli: TracedCli,
    private readonly followed: Set<string>,
  ) {
    this.kubeconfig = this.kubeconfigFor({});
  }

  kubeconfigFor = (access: Parameters<World["kubeconfigFor"]>[0]): string =>
    this.world.kubeconfigFor(access, "kube-public");

  /** Runs a command line in the world's namespace, unless it names another or all. */
  run = (args: Args, retryContext: RetryContext = {}): Promise<Output> => {
    const argv = words(args);
    const isPlaced = argv.includes("-n") || argv.includes("-A");
    return this.svcat(isPlaced ? argv : [...argv, "-n", this.world.namespace], retryContext);
  };

  /** For setting the scene: a command line that must succeed. */
  prepare = async (args: Args, retryContext?: RetryContext): Promise<Output> => {
    const output = await this.run(args, retryContext);
    expect(output.code, `svcat ${output.line}\n${output.text}`).toBe(0);
    return output;
  };

  /**
   * Pastes the command that is printed under this sentence into a shell, answers yes if it asks, and checks
   * its effect. `source` is a command line to run first, or the output of one.
   */
  follow = async (
    source: Args | Output,
    sentence: string | RegExp,
    effect: Effect,
    { fill = {}, add = [], code, program: standIn, ...given }: Following = {},
  ): Promise<Output> => {
    const isOutput = typeof source === "object" && "printedCommands" in source;
    const output = isOutput ? source : await this.run(source, given);
    const { kubeconfig, ahead, env } = output.retryContext;
    const retryContext = { kubeconfig, ahead, env, ...(isOutput ? given : {}) };

    const { printed, sites } = await commandUnder(sentence, output);
    const story = `svcat ${output.line}\n${output.text}\n$ ${printed.join(" ")}\n`;
    const [program, ...args] = printed.map((word) =>
      word.replace(placeholders, (name) => fill[name] ?? expect.fail(`${story}has the placeholder ${name}`)),
    );
    const result = await this.paste(program, [...args, ...add], retryContext, standIn);
    const outcome = `${story}${result.text}`;
    const findsProblems = args[0] === "doctor" && result.code === 1 && result.stdout !== "";
    if (code !== undefined || !findsProblems) expect(result.code, outcome).toBe(code ?? 0);
    if (typeof effect === "function") await effect(result);
    else expect(result.text, outcome).toMatch(effect);
    for (const site of sites) this.followed.add(site);
    return result;
  };

  private async paste(program, args, retryContext: RetryContext, standIn): Promise<Output> {
    if (program === "svcat") {
      const first = await this.svcat(args, retryContext);
      const asks = first.code === exitCodes.declined;
      return asks ? this.svcat([...args, "--yes"], retryContext) : first;
    }
    const { kubeconfig = this.kubeconfig, env } = retryContext;
    const result = await (program === "kubectl"
      ? this.world.kubectl(args, { kubeconfig, env })
      : standIn(args));
    return {
      ...result,
      line: args.join(" "),
      text: result.stdout + result.stderr,
      printedCommands: [],
      retryContext,
    };
  }

  private async svcat(argv: string[], retryContext: RetryContext): Promise<Output> {
    const { kubeconfig = this.kubeconfig, ahead = 0, answers, interruptAt, env } = retryContext;
    const isTTY = answers !== undefined;
    const questions = [...(answers ?? [])];
    const interrupt = new AbortController();
    const stdin = Object.assign(new PassThrough(), { isTTY });
    if (!isTTY) stdin.end(retryContext.stdin);
    const seen = { stdout: "", stderr: "", text: "" };
    const stream = (name: "stdout" | "stderr") => {
      const written = new PassThrough({ encoding: "utf8" }).on("data", (chunk) => {
        const text = stripVTControlCharacters(chunk);
        seen[name] += text;
        seen.text += text;
        if (interruptAt !== undefined && text.includes(interruptAt)) interrupt.abort();
        if (questions[0] && text.includes(questions[0][0]))
          setImmediate((keys) => stdin.write(keys), questions.shift()[1]);
      });
      // A prompt ends the stream that it wrote to, which a process's own streams survive.
      return Object.assign(written, { isTTY, columns: 500, end: () => written });
    };
    const { code, printedCommands } = await this.cli.run(argv, {
      programName: "svcat",
      binDirectory: join(ROOT, "bin"),
      env: {
        HOME: this.world.directory,
        XDG_STATE_HOME: this.world.stateHome,
        KUBECONFIG: kubeconfig,
        TERM: "dumb",
        ...env,
      },
      clock: {
        ...systemClock,
        now: () => Date.now() + ahead,
        sleep: (delay, signal) => systemClock.sleep(retryContext.hurried ? delay / 100 : delay, signal),
      },
      signal: interrupt.signal,
      stdin,
      stdout: stream("stdout"),
      stderr: stream("stderr"),
    });
    await new Promise(setImmediate);
    return { line: argv.join(" "), code, ...seen, printedCommands, retryContext };
  }
}

/** The words of the first command after the sentence, as a shell reads them, and the places that made it. */
async function commandUnder(sentence: string | RegExp, output: Output) {
  const lines = output.text.split("\n").map((line) => line.trim());
  const programs = new Set(output.printedCommands.map(({ words: [program] }) => program));
  const start = lines.findIndex((line) =>
    typeof sentence === "string" ? line.includes(sentence) : sentence.test(line),
  );
  const line = lines.slice(start + 1).find((each) => programs.has(each.split(" ")[0]));
  if (start < 0 || line === undefined)
    expect.fail(`no command under "${sentence}" in\nsvcat ${output.line}\n${output.text}`);
  const { stdout } = await promisify(execFile)("sh", ["-c", `printf '%s\\0' ${line}`]);
  const printed = stdout.split("\0").slice(0, -1);
  // The flags that choose the cluster are added at the end.
  const fitting = output.printedCommands.filter(({ words }) =>
    words.every((word, index) => word === printed[index]),
  );
  const longest = Math.max(...fitting.map(({ words }) => words.length));
  expect(fitting, `${line} is not a CommandLine value`).not.toEqual([]);
  return {
    printed,
    sites: fitting.filter(({ words }) => words.length === longest).flatMap(({ sites }) => sites),
  };
}
