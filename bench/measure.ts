import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { condaTool, onPath } from "../sandbox/tools.ts";

export interface Sample {
  milliseconds: number;
  /** Peak resident memory; absent for work done inside the benchmark's own process. */
  megabytes?: number;
}

export interface Finished extends Sample {
  code: number;
  endedAt: number;
  stdout: string;
  stderr: string;
}

export type Launch = (command: string[], env?: NodeJS.ProcessEnv) => Promise<Finished>;

/** Runs programs under GNU time, with output to files and none of the user's environment. */
export async function launcher(home: string, kubeconfig: string): Promise<Launch> {
  const time = onPath(process.platform === "linux" ? "time" : "gtime") ?? (await condaTool("time"));
  const [usage, ...outputs] = ["usage", "stdout", "stderr"].map((name) => join(home, name)) as [
    string,
    string,
    string,
  ];
  return async (command, env) => {
    const files = outputs.map((path) => openSync(path, "w"));
    const startedAt = performance.now();
    const child = spawn(time, ["-q", "-f", "%M", "-o", usage, ...command], {
      env: { PATH: process.env.PATH, HOME: home, KUBECONFIG: kubeconfig, ...env },
      stdio: ["ignore", ...files],
    });
    const code = await new Promise<number>((resolve, reject) => {
      child.on("error", reject).on("exit", (status) => resolve(status ?? 1));
    });
    const endedAt = performance.now();
    files.forEach(closeSync);
    const [kibibytes, stdout = "", stderr = ""] = [usage, ...outputs].map((path) =>
      readFileSync(path, "utf8"),
    );
    const megabytes = (Number(kibibytes) * 1024) / 1e6;
    return { code, stdout, stderr, endedAt, milliseconds: endedAt - startedAt, megabytes };
  };
}

/** A run that fails, or leaves lines out, is not a measurement. */
export function checked(run: Finished, leastLines = 0): Finished {
  const lines = run.stdout.split("\n").length - 1;
  if (run.code === 0 && lines >= leastLines) return run;
  throw new Error(
    `A run exited with ${run.code} after ${lines} of ${leastLines} lines:\n${run.stderr.slice(-2000)}`,
  );
}

export async function timed(work: () => Promise<unknown>): Promise<Sample> {
  const startedAt = performance.now();
  await work();
  return { milliseconds: performance.now() - startedAt };
}

export interface Summary extends Sample {
  fastest: number;
  slowest: number;
}

/** Each is told the number of the round; round 0 warms up, and is not counted. */
export type Contenders = Record<string, ((round: number) => Promise<Sample>) | undefined>;

/** Runs the contenders in turn, starting each round with the next one, and gives median time and peak memory. */
export async function race(contenders: Contenders, rounds: number): Promise<Map<string, Summary>> {
  const entries = Object.entries(contenders).flatMap(([name, run]) =>
    run ? { name, run, samples: [] as Sample[] } : [],
  );
  for (let round = 0; round <= rounds; round++) {
    const first = round % entries.length;
    for (const { run, samples } of [...entries.slice(first), ...entries.slice(0, first)]) {
      const { milliseconds, megabytes } = await run(round);
      if (round > 0) samples.push({ milliseconds, megabytes });
    }
  }
  return new Map(entries.map(({ name, samples }) => [name, summarize(samples)]));
}

function summarize(samples: Sample[]): Summary {
  const times = samples.map(({ milliseconds }) => milliseconds).sort((a, b) => a - b);
  const at = (index: number): number => times.at(index) ?? Number.NaN;
  const middle = (times.length - 1) / 2;
  return {
    milliseconds: (at(Math.floor(middle)) + at(Math.ceil(middle))) / 2,
    fastest: at(0),
    slowest: at(-1),
    megabytes: Math.max(...samples.map(({ megabytes = 0 }) => megabytes)) || undefined,
  };
}
