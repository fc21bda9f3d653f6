import { systemClock } from "../../src/base/clock.ts";
import type { Running } from "../support/cli.ts";
import type { World } from "../support/world.ts";

const hurried = { ...systemClock, sleep: (delay, signal) => systemClock.sleep(delay / 10, signal) };

/** With a tenth of each retry's delay. */
export function startInProcess(
  world: World,
  command: string,
  kubeconfig?: string,
): Pick<Running, "result" | "kill"> {
  return world.startInProcess(command, { kubeconfig, clock: hurried });
}

/** For setting a scene. Returns stdout. */
export async function prepareWith(world: World, command: string): Promise<string> {
  const { code, stdout, stderr } = await startInProcess(world, command).result;
  if (code !== 0) throw new Error(`${command} exited with ${code}:\n${stderr}`);
  return stdout;
}
