// Each case is a damaged input, and one whole command line that reads it.

import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { dump } from "js-yaml";
import { afterAll, describe, expect, test } from "vitest";
import { startMemoryCluster } from "./memory-cluster.ts";
import { garbled, junk, mutated } from "./mutate.ts";
import * as samples from "./samples.ts";

const { answering, btp, cf, clouds, defaults, snapshot } = samples;
const settings = {
  numRuns: Number(process.env.SVCAT_FUZZ_RUNS ?? 12),
  seed: Number(process.env.SVCAT_FUZZ_SEED ?? 18),
};

const cluster = await startMemoryCluster();
afterAll(cluster.stop);
const { origin } = cluster;

const catalogLines = [
  "marketplace",
  "get plans -o yaml",
  "describe class mysql",
  "describe plan mysql/small",
  "provision new --plan mysql/small -p size=3 -p zones=a --dry-run -o json",
  "usage",
];
const cloudLines = (...labels: string[]) => [
  "get resources",
  "doctor",
  "doctor -o json",
  "usage --operator all",
  ...labels.map((label) => `describe resource ${label}`),
];
const removalLines = (label: string) => [
  `deprovision ${label} --dry-run`,
  `deprovision ${label} --abandon --dry-run`,
];

/** With one of its values mutated, or one of them as damaged JSON text. */
function answers(sample) {
  const asText = fc
    .constantFrom(...Object.keys(sample))
    .chain((key) =>
      fc.oneof(garbled(JSON.stringify(sample[key])), junk).map((text) => ({ ...sample, [key]: text })),
    );
  return fc.oneof({ arbitrary: mutated(sample), weight: 5 }, asText);
}

function texts(sample, write: (value) => string) {
  return fc.oneof(
    { arbitrary: mutated(sample).map(write), weight: 4 },
    garbled(write(sample)),
    junk.map(write),
  );
}

/** Every object stays, and any of its fields may go. */
function objects(sample) {
  return mutated(sample).map((damaged) =>
    Object.fromEntries(Object.keys(sample).map((label) => [label, { ...damaged[label] }])),
  );
}

const snapshotText = JSON.stringify(samples.snapshotDocument);
const snapshotBytes = gzipSync(snapshotText);
const costs = { costs: samples.osbCosts, given: "30 EUR/month" };
const yaml = (value) => dump(value, { noRefs: true });

const inputs = [
  {
    name: "Service Manager's answers",
    valid: samples.serviceManagerAnswers,
    damaged: answers(samples.serviceManagerAnswers),
    state: (given) => btp(origin, answering(given)),
    lines: [...catalogLines, `sync broker ${samples.ACCESS}`],
  },
  {
    name: "Cloud Foundry's answers",
    valid: samples.cloudFoundryAnswers,
    damaged: answers(samples.cloudFoundryAnswers),
    state: (given) => cf(origin, answering(given)),
    lines: [...catalogLines, "sync broker dev"],
  },
  {
    name: "a snapshot",
    valid: [snapshotText],
    damaged: fc.oneof(
      { arbitrary: fc.tuple(texts(samples.snapshotDocument, JSON.stringify)), weight: 5 },
      fc.tuple(fc.constant(snapshotText), mutated(samples.snapshotAnnotations)),
      fc.tuple(garbled(snapshotBytes.toString("latin1")).map((text) => Buffer.from(text, "latin1"))),
    ),
    state: ([content, annotations]) => btp(origin, undefined, ...snapshot(content, annotations)),
    lines: [...catalogLines, "get brokers", `describe broker ${samples.ACCESS}`],
  },
  {
    name: "the defaults ConfigMap",
    valid: ["svcat-catalog", yaml(samples.defaultsDocument)],
    damaged: fc.tuple(
      fc.constantFrom("svcat-catalog", "shop"),
      fc.oneof(texts(samples.defaultsDocument, yaml), texts(samples.defaultsDocument, JSON.stringify)),
    ),
    state: ([namespace, text]) =>
      btp(origin, undefined, ...snapshot(snapshotText), defaults(namespace, text)),
    lines: [
      ...catalogLines,
      "get defaults",
      "get types",
      "doctor -A",
      "provision new --type database --dry-run",
      "bind db --dry-run",
    ],
  },
  {
    name: "a plan's costs",
    valid: costs,
    damaged: mutated(costs),
    state: samples.priced,
    lines: [
      "marketplace",
      "describe plan mysql/small",
      "describe instance db",
      "usage",
      "usage --by plan",
      "usage -o csv",
      "usage -o json",
    ],
  },
  {
    name: "Crossplane's objects",
    valid: samples.crossplaneObjects,
    damaged: objects(samples.crossplaneObjects),
    state: clouds,
    lines: [...cloudLines(...Object.keys(samples.crossplaneObjects)), ...removalLines("claim/app")],
  },
  {
    name: "the objects of ACK, Config Connector and ASO",
    valid: samples.otherCloudObjects,
    damaged: objects(samples.otherCloudObjects),
    state: clouds,
    lines: [...cloudLines(...Object.keys(samples.otherCloudObjects)), ...removalLines("topic/news")],
  },
];

const blunder = /unexpected failure|\n +at .*:\d+|undefined|NaN|Infinity|∞|\[object |native code/;
const control = /(?![\n\t])[\p{Cc}\u202e]/u;

describe.each(inputs)("$name", ({ valid, damaged, state, lines }) => {
  test("is read by each command line, when it is valid", async () => {
    for (const line of lines) {
      cluster.hold(state(valid));
      const { stdout, stderr } = await cluster.svcat(line);
      expect(stderr, line).not.toContain("error:");
      expect(stdout, line).toMatch(/mysql|small|db|news|app|top|files|keys|dev|sap-btp|found in 1 object/);
    }
  });

  test("is shown or refused, however damaged", { timeout: 0 }, async () => {
    const property = fc.asyncProperty(
      damaged,
      fc.noBias(fc.constantFrom(...lines)),
      fc.constantFrom(undefined, 60),
      async (input, line, columns) => {
        cluster.hold(state(input));
        const { code, stdout, stderr } = await cluster.svcat(line, columns);
        // One that hangs is interrupted, and so has another code.
        expect([0, 1], stderr).toContain(code);
        expect(stdout + stderr).not.toMatch(blunder);
        expect(stdout + stderr).not.toMatch(control);
        if (code !== 0) expect(stdout + stderr).toMatch(/^error: |^PROBLEM: |"problem"|refused/m);
        else if (line.endsWith("json")) JSON.parse(stdout);
      },
    );
    await fc.assert(property, { ...settings, endOnFailure: true });
  });
});
