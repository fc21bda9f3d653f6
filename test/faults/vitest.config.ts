// `npm run faults`: the whole matrix. See docs/faults.md.

import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import type { Reporter } from "vitest/node";

/** Much of a trial is spent waiting out a stall or a Retry-After, so there are more workers than cores. */
const shards = Number(process.env.FAULT_WORKERS) || Math.min(3 * availableParallelism(), 12);

const counts: Reporter = {
  onTestRunEnd(modules) {
    const table: Record<string, Record<string, number>> = {};
    const total = {};
    for (const test of modules.flatMap(({ children }) => [...children.allTests()])) {
      const { fault, trials = [] } = test.meta();
      for (const { outcome, strikes } of trials) {
        table[fault] ??= {};
        for (const row of [table[fault], total]) {
          row["requests struck"] = (row["requests struck"] ?? 0) + strikes;
          for (const column of ["trials", outcome]) row[column] = (row[column] ?? 0) + 1;
        }
      }
    }
    console.table({ ...Object.fromEntries(Object.entries(table).sort()), total });
  },
};

const root = fileURLToPath(new URL("../..", import.meta.url));

export default defineConfig({
  test: {
    root,
    globalSetup: "test/support/global-setup.ts",
    reporters: ["verbose", counts],
    hideSkippedTests: true,
    maxWorkers: shards,
    projects: Array.from({ length: shards }, (_, shard) => ({
      test: {
        root,
        name: `shard ${shard + 1}`,
        include: ["test/faults/*.matrix.ts"],
        env: { FAULT_SHARD: `${shard}/${shards}` },
        testTimeout: 3_600_000,
        hookTimeout: 120_000,
      },
    })),
  },
});
