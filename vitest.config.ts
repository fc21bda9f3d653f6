import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/global-setup.ts",
    // A worker keeps its sandbox from one file to the next.
    isolate: false,
    pool: "forks",
    maxWorkers: 3,
    // The first test of a worker also waits for the sandbox to start.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
