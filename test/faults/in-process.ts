import { join } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { systemClock } from "../../src/base/clock.ts";
import { main } from "../../src/main.ts";
import { ROOT, type Running, words } from "../support/cli.ts";
import type { World } from "../support/world.ts";

const hurried = { ...systemClock, sleep: (delay, signal) => systemClock.sleep(delay / 10, signal) };

/** The whole program from `main` down, without the cost of starting Node, and with a tenth of each retry's delay. */
export function startInProcess(
  world: World,
  command: string,
  kubeconfig = world.kubeconfig,
): Pick<Running, "result" | "kill"> {
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  const interrupt = new AbortController();
  const ending = main(words(command), {
    programName: "svcat",
    binDirectory: join(ROOT, "bin"),
    env: { HOME: world.directory, XDG_STATE_HOME: world.stateHome, KUBECONFIG: kubeconfig },
    clock: hurried,
    signal: interrupt.signal,
    stdin: Readable.from([]),
    stdout,
    stderr,
  }).finally(() => [stdout.end(), stderr.end()]);
  const result = Promise.all([ending, text(stdout), text(stderr)]);
  return {
    result: result.then(([code, stdout, stderr]) => ({ code, stdout, stderr })),
    kill: () => interrupt.abort(),
  };
}

/** For setting a scene. Returns stdout. */
export async function prepareWith(world: World, command: string): Promise<string> {
  const { code, stdout, stderr } = await startInProcess(world, command).result;
  if (code !== 0) throw new Error(`${command} exited with ${code}:\n${stderr}`);
  return stdout;
}
