// `npm run races`. See docs/faults.md.

import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    root: fileURLToPath(new URL("../..", import.meta.url)),
    include: ["test/races/*.race.ts"],
    globalSetup: "test/support/global-setup.ts",
    reporters: ["verbose"],
    hideSkippedTests: true,
    testTimeout: 1_800_000,
    hookTimeout: 120_000,
  },
});
