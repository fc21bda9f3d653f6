import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Clock } from "../../src/base/clock.ts";
import { type Args, environment, ROOT, type Running, type RunOptions, SVCAT, words } from "./cli.ts";

/**
 * The built program from `main` down, in this process. Starting Node would cost several times as much as most
 * command lines do. `kill` acts as Ctrl-C.
 */
export function startInProcess(
  args: Args,
  options: RunOptions & { clock?: Clock },
): Pick<Running, "result" | "kill"> {
  const { main }: typeof import("../../src/main.ts") = createRequire(import.meta.url)(
    join(ROOT, "dist/main.cjs"),
  );
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const interrupt = new AbortController();
  const ending = main(words(args), {
    programName: "svcat",
    binDirectory: dirname(SVCAT),
    env: environment(options),
    clock: options.clock,
    signal: interrupt.signal,
    stdin: Readable.from([Buffer.from(options.stdin ?? "")]),
    stdout,
    stderr,
  }).finally(() => [stdout.end(), stderr.end()]);
  const result = Promise.all([ending, text(stdout), text(stderr)]);
  return {
    result: result.then(([code, stdout, stderr]) => ({ code, stdout, stderr })),
    kill: () => interrupt.abort(),
  };
}
