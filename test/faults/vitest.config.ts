// `npm run faults`: the whole matrix. See docs/faults.md.

import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import type { Reporter } from "vitest/node";
import { describeCounts, prepareResults } from "./results.ts";

/** Much of a trial is spent waiting for an operator or out a stall, so there are more workers than cores. */
const workers = Number(process.env.FAULT_WORKERS) || Math.min(3 * availableParallelism(), 12);

const counts: Reporter = {
  onTestRunStart: () => prepareResults(Boolean(process.env.FAULT_RESUME)),
  onTestRunEnd: () => console.log(describeCounts()),
};

const root = fileURLToPath(new URL("../..", import.meta.url));
const project = (name: string, file: string) => ({
  test: {
    root,
    name,
    include: [`test/faults/${file}.matrix.ts`],
    testTimeout: 3_600_000,
    hookTimeout: 120_000,
  },
});

export default defineConfig({
  test: {
    root,
    globalSetup: "test/support/global-setup.ts",
    reporters: ["verbose", counts],
    hideSkippedTests: true,
    maxWorkers: workers + 1,
    projects: [
      project("sweeps", "platforms"),
      ...Array.from({ length: workers }, (_, index) => project(`worker ${index + 1}`, "commands")),
    ],
  },
});
