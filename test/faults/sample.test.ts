// A seeded handful from the matrix, each in a real process. `npm run faults` runs all of it.

import fc from "fast-check";
import { expect } from "vitest";
import { test } from "../support/world.ts";
import { atNth } from "./aim.ts";
import { faults } from "./faults.ts";
import { scenarios } from "./service-catalog.ts";
import { runTrials, runUndisturbed } from "./trial.ts";

const seed = Number(process.env.FAULT_SEED ?? 20261225);
const [drawn] = fc.sample(fc.shuffledSubarray(scenarios, { minLength: scenarios.length }), {
  seed,
  numRuns: 1,
});
const places = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: faults.length });

for (const [index, fault] of faults.entries()) {
  // CI keeps the faults that leave a change half made.
  const tags = /SIG|after landing/.test(fault.name) ? [] : ["long"];
  test(fault.name, { tags }, async ({ world: { sandbox } }) => {
    for (const scenario of [...drawn.slice(index), ...drawn]) {
      const occasions = (await runUndisturbed(sandbox, scenario)).filter(fault.suits).length;
      if (occasions === 0) continue;
      const nth = 1 + (places[index] % occasions);
      const [{ outcome, report }] = await runTrials(sandbox, scenario, [atNth(fault, nth)], { spawn: true });
      if (report) expect.fail(report);
      if (outcome !== "missed") return;
    }
    expect.unreachable("no command made a request that this fault could strike");
  });
}
