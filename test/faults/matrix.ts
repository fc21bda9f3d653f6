import type { TestAPI } from "vitest";
import type { ProxiedRequest } from "../support/proxy.ts";
import type { World } from "../support/world.ts";
import { type Fault, faults } from "./faults.ts";
import { type Injection, runTrial, type Scenario } from "./trial.ts";

const isThorough = Boolean(process.env.FAULT_THOROUGH);

/** A test for each command and fault. Vitest runs a file in one worker, so each shard takes a share of them. */
export function defineMatrix(test: TestAPI<{ world: World }>, scenarios: Scenario[]): void {
  const [shard, shards] = (process.env.FAULT_SHARD ?? "0/1").split("/").map(Number);
  for (const [row, scenario] of scenarios.entries()) {
    let undisturbed: Promise<{ requests: ProxiedRequest[] }> | undefined;
    for (const [column, fault] of faults.entries()) {
      if ((row + column) % shards !== shard) continue;
      test(`${scenario.name}: ${fault.name}`, async ({ world: { sandbox }, task, expect }) => {
        undisturbed ??= runTrial(sandbox, scenario);
        task.meta.fault = fault.name;
        task.meta.trials = [];
        for (const injection of injectionsOf(fault, (await undisturbed).requests)) {
          const {
            outcome = "broke an invariant",
            strikes = 0,
            error,
          } = await runTrial(sandbox, scenario, injection).catch((error) => ({ error }));
          task.meta.trials.push({ outcome, strikes });
          expect.soft(error, error?.message).toBeUndefined();
        }
      });
    }
  }
}

function injectionsOf(fault: Fault, requests: ProxiedRequest[]): Injection[] {
  const sharesRun = (request) => !isThorough && Boolean(fault.isResent && fault.isHarmless(request));
  const alone = { ...fault, suits: (request) => fault.suits(request) && !sharesRun(request) };
  const blows: Injection[] = requests
    .filter(alone.suits)
    .map((_, index) => ({ fault: alone, nth: index + 1, spawn: isThorough }));
  return requests.some(sharesRun)
    ? [{ fault: { ...fault, suits: sharesRun }, nth: "each" }, ...blows]
    : blows;
}
