// The places in src that make a command, and a build of the CLI that says which of them it printed.
// They are found afresh on each run and named nowhere, so files may move and be renamed.

import { AsyncLocalStorage } from "node:async_hooks";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { build } from "esbuild";
import type { CommandLine } from "../../src/base/advice.ts";
import type { main } from "../../src/main.ts";
import { ROOT } from "../support/cli.ts";

/** A command that the CLI turned into text, and the places that made it, as `file:line:column`. */
export interface PrintedCommand {
  words: string[];
  sites: string[];
}

export interface TracedCli {
  /** Every place, with its line of source. */
  sites: Map<string, string>;
  run(...args: Parameters<typeof main>): Promise<{ code: number; printedCommands: PrintedCommand[] }>;
}

export function readSources(): Map<string, string> {
  const files = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" });
  const paths = files.filter((file) => file.endsWith(".ts")).map((file) => join(ROOT, "src", file));
  return new Map(paths.map((path) => [path, readFileSync(path, "utf8")]));
}

export const isComment = (line: string): boolean => /^\s*(\/\/|\/?\*)/.test(line);

/** Matches a call of `svcat`, `kubectl` or any other exported function that returns a command. */
function makerCalls(sources: Map<string, string>): RegExp {
  const declarations = [...sources.values()]
    .join("\n")
    .matchAll(/export function (\w+)\([^)]*\): CommandLine \{/g);
  const names = [...declarations].map(([, name]) => name);
  return new RegExp(`(?<![\\w$]|\\w\\.|function )(${names.join("|")})\\(`, "g");
}

export async function buildTracedCli(): Promise<TracedCli> {
  const sources = readSources();
  const calls = makerCalls(sources);
  const sites = new Map<string, string>();
  for (const [path, text] of sources) {
    const trace = (line: string, index: number): string =>
      line.replace(calls, (_, maker, column) => {
        const site = `${relative(ROOT, path)}:${index + 1}:${column + 1}`;
        sites.set(site, line.trim());
        return `globalThis.traceAdvice(${JSON.stringify(site)}, ${maker})(`;
      });
    const lines = text.split("\n").map((line, index) => (isComment(line) ? line : trace(line, index)));
    sources.set(path, lines.join("\n"));
  }

  const currentRun = new AsyncLocalStorage<PrintedCommand[]>();
  const madeAt = new WeakMap<object, string[]>();
  const traceAdvice =
    (site: string, make: (...args: unknown[]) => CommandLine) =>
    (...args: unknown[]): CommandLine => {
      const line = make(...args);
      const known = madeAt.get(line);
      if (known) known.push(site);
      else watchPrinting(line, site);
      return line;
    };
  // Many commands are made and never shown. Only the code that prints one needs its program.
  const watchPrinting = (line: CommandLine, site: string): void => {
    const { program } = line;
    const made = [site];
    madeAt.set(line, made);
    Object.defineProperty(line, "program", {
      get() {
        currentRun.getStore()?.push({ words: [program, ...line.args], sites: made });
        return program;
      },
    });
  };
  Object.assign(globalThis, { traceAdvice });

  const traced = await load(sources);
  return {
    sites,
    async run(argv, host) {
      const printedCommands: PrintedCommand[] = [];
      return { code: await currentRun.run(printedCommands, () => traced.main(argv, host)), printedCommands };
    },
  };
}

async function load(sources: Map<string, string>): Promise<{ main: typeof main }> {
  const outfile = join(ROOT, "node_modules/.cache", `svcat-traced-${process.pid}.mjs`);
  await build({
    entryPoints: [join(ROOT, "src/main.ts")],
    outfile,
    bundle: true,
    platform: "node",
    packages: "external",
    format: "esm",
    plugins: [
      {
        name: "traced-sources",
        setup: (bundler) =>
          bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => ({ contents: sources.get(path), loader: "ts" })),
      },
    ],
  });
  try {
    return createRequire(import.meta.url)(outfile);
  } finally {
    rmSync(outfile);
  }
}
