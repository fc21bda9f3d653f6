import type { TestAPI } from "vitest";
import type { ProxiedRequest } from "../support/proxy.ts";
import type { World } from "../support/world.ts";
import { faults } from "./faults.ts";
import { runTrial, type Scenario } from "./trial.ts";

/** A test for each command and fault. Vitest runs a file in one worker, so each shard takes a share of them. */
export function defineMatrix(test: TestAPI<{ world: World }>, scenarios: Scenario[]): void {
  const [shard, shards] = (process.env.FAULT_SHARD ?? "0/1").split("/").map(Number);
  const spawn = Boolean(process.env.FAULT_SPAWN);
  for (const [row, scenario] of scenarios.entries()) {
    let undisturbed: Promise<{ requests: ProxiedRequest[] }> | undefined;
    for (const [column, fault] of faults.entries()) {
      if ((row + column) % shards !== shard) continue;
      test(`${scenario.name}: ${fault.name}`, async ({ world: { sandbox }, task, expect }) => {
        undisturbed ??= runTrial(sandbox, scenario);
        const occasions = (await undisturbed).requests.filter(fault.suits).length;
        task.meta.fault = fault.name;
        task.meta.outcomes = [];
        for (let nth = 1; nth <= occasions; nth++) {
          const { outcome = "broke an invariant", error } = await runTrial(sandbox, scenario, {
            fault,
            nth,
            spawn,
          }).catch((error) => ({ error }));
          task.meta.outcomes.push(outcome);
          expect.soft(error, error?.message).toBeUndefined();
        }
      });
    }
  }
}
