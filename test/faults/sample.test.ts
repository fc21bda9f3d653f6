// A seeded handful from the matrix, each in a real process. `npm run faults` runs all of it.

import fc from "fast-check";
import { expect } from "vitest";
import { test } from "../support/world.ts";
import { faults } from "./faults.ts";
import { scenarios } from "./service-catalog.ts";
import { runTrial } from "./trial.ts";

const seed = Number(process.env.FAULT_SEED ?? 20261225);
const [drawn] = fc.sample(fc.shuffledSubarray(scenarios, { minLength: scenarios.length }), {
  seed,
  numRuns: 1,
});
const places = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: faults.length });

for (const [index, fault] of faults.entries()) {
  test(fault.name, async ({ world: { sandbox } }) => {
    for (const scenario of [...drawn.slice(index), ...drawn]) {
      const occasions = (await runTrial(sandbox, scenario)).requests.filter(fault.suits).length;
      if (occasions === 0) continue;
      const { outcome } = await runTrial(sandbox, scenario, {
        fault,
        nth: 1 + (places[index] % occasions),
        spawn: true,
      });
      if (outcome !== "missed") return;
    }
    expect.unreachable("no command made a request that this fault could strike");
  });
}
