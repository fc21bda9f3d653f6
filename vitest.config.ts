import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** On a fresh clone vitest goes by size, and would leave these small, slow files to run alone at the end. */
const slow = /(advice|package|sample|go-svcat)\.test\.ts$/;

class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isSlow = ({ moduleId }: TestSpecification): number => Number(slow.test(moduleId));
    return (await super.sort(files)).sort((one, other) => isSlow(other) - isSlow(one));
  }
}

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    tags: [{ name: "long", description: "Left out of .ci/run, which has ten minutes on two cores" }],
    globalSetup: "test/support/global-setup.ts",
    // A worker keeps its sandbox from one file to the next.
    isolate: false,
    pool: "forks",
    // These two programs listen on a fixed port.
    maxWorkers: process.env.SVCAT_BTP_OPERATOR || process.env.SVCAT_RABBITMQ_OPERATOR ? 1 : 4,
    sequence: { sequencer: SlowFirst },
    // The first test of a worker also waits for the sandbox to start.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
