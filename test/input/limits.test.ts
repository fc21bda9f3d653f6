import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { measureJson } from "../../src/base/json-limits.ts";
import { measureFor, safeCell } from "../../src/render/text.ts";
import { startMemoryCluster } from "./memory-cluster.ts";
import * as samples from "./samples.ts";

const { answering, btp, clouds, ownedBy, reference, snapshot, unready } = samples;
const cluster = await startMemoryCluster();
afterAll(cluster.stop);
const { origin } = cluster;

async function outcome(state, line: string) {
  cluster.hold(state);
  const { code, stdout, stderr } = await cluster.svcat(line);
  return [code, stdout + stderr];
}
const says = (code: number, words: string) => [code, expect.stringContaining(words)];

/** Service Manager's plans never end. */
function endless(items: string) {
  return btp(origin, ({ pathname, searchParams }) =>
    pathname.endsWith("plans")
      ? `{"token":"${Number(searchParams.get("token")) + 1}","items":[${items}]}`
      : { items: [] },
  );
}

function withSchema(parameters) {
  const answers = structuredClone(samples.serviceManagerAnswers);
  answers.service_plans.items[0].schemas.service_instance.create.parameters = parameters;
  return btp(origin, answering(answers));
}

const published = (...given) => btp(origin, undefined, ...snapshot(...given));
const repeated = (text: string, times: number) => `${text},`.repeat(times - 1) + text;

test("JSON is measured as it would be parsed", () => {
  const depthOf = (value) =>
    typeof value === "object" && value !== null ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  const valuesIn = (value) =>
    typeof value === "object" && value !== null
      ? 1 + (Object.values(value).reduce((sum, inner) => sum + valuesIn(inner), 0) || 1)
      : 1;
  const property = fc.property(fc.jsonValue(), (value) => {
    const extent = measureJson(Buffer.from(JSON.stringify(value)));
    expect(extent).toMatchObject({ depth: depthOf(value), values: valuesIn(value) });
  });
  fc.assert(property, { seed: 18 });
});

test("a catalog that is nested to the limit is published and read, and a deeper one is refused", async () => {
  const sync = `sync broker ${samples.ACCESS}`;
  expect(await outcome(withSchema("nested 58"), sync)).toEqual(says(0, "published"));
  const { code, stdout } = await cluster.svcat("get plan mysql/small -o json");
  expect([code, stdout.match(/"a":/g)?.length]).toEqual([0, 58]);
  for (const levels of [59, 100_000])
    expect(await outcome(withSchema(`nested ${levels}`), sync)).toEqual(says(1, "limit of 64 levels"));
});

test("an offering or a plan that a platform lists twice counts once", async () => {
  const answers = structuredClone(samples.serviceManagerAnswers);
  for (const { items } of Object.values(answers)) items.push(...items);
  const listed = await outcome(btp(origin, answering(answers)), "get plans -o name");
  expect(listed).toEqual([0, "plan/mysql/large\nplan/mysql/small\n"]);
});

test.each([
  ["50000 items", () => endless(repeated("{}", 30_000))],
  ["50000 classes and plans", () => published(`{"classes":[{"plans":[${repeated("{}", 50_000)}]}]}`)],
  ["64 levels", () => published(`{"classes":${"[".repeat(100_000)}${"]".repeat(100_000)}}`)],
  [
    "40 parts",
    () =>
      published("{}", {
        ...samples.snapshotAnnotations,
        "kubectl-svcat/parts": `[${repeated('"part"', 40)}]`,
      }),
  ],
])("a catalog is refused past the limit of %s", async (limit, state) => {
  expect(await outcome(state(), "marketplace")).toEqual(says(1, `limit of ${limit}`));
});

test.for([
  ["list", "more than 1000 of them", () => endless("")],
  ["list", "limit of 64 MiB", () => endless(`{"a":"${"x".repeat(2 ** 23)}"}`)],
  ["list", "limit of 4000000 values", () => endless(`{"a":[${repeated("1", 1_500_000)}]}`)],
  [
    "snapshot",
    "limit of 64 MiB",
    () => published(Buffer.concat(Array(999).fill(gzipSync(Buffer.alloc(2 ** 20))))),
  ],
  ["snapshot", "limit of 4000000 values", () => published(`{"classes":[${repeated("{}", 2_000_000)}]}`)],
] as const)("a huge %s is refused: %s", { tags: ["long"] }, async ([, words, state]) => {
  expect(await outcome(state(), "marketplace")).toEqual(says(1, words));
});

test("an object that is too deep to print is refused, and still listed", async () => {
  const state = clouds({ "topic/deep": { spec: { value: "nested 9000" } } });
  expect(await outcome(state, "get resources -o json")).toEqual(says(1, "nested too deeply"));
  expect(await outcome(state, "get resources")).toEqual(says(0, "deep"));
});

test("a price too large to add up counts as unknown", async () => {
  const state = samples.priced({ costs: [{ amount: { usd: Number.MAX_VALUE }, unit: "MONTHLY" }] });
  expect(await outcome(state, "usage")).toEqual(says(0, "unknown, for 2 services with no monthly price"));
});

test("a long text in wide characters is measured in full", async () => {
  const measure = await measureFor([[safeCell("漢")]]);
  expect(measure("a漢😀".repeat(1000))).toBe(5000);
});

/** Composites in layers. Each owns all those of the next layer, and names each of them `times` times. */
function layers(depth: number, { width = 1, times = 1 } = {}) {
  const layer = (level) =>
    level > depth || level < 0 ? [] : ["a", "b"].slice(0, width).map((side) => side + level);
  const stacks = Array.from({ length: depth + 1 }, (_, level) =>
    layer(level).map((name) => [
      `stack/${name}`,
      {
        metadata: { ownerReferences: layer(level - 1).map(ownedBy) },
        spec: {
          resourceRefs: layer(level + 1).flatMap((part) => Array(times).fill(reference("stack", part))),
        },
        status: unready,
      },
    ]),
  );
  return clouds(Object.fromEntries(stacks.flat()));
}

test("a composite's tree is shown to the limit, with each resource once", async () => {
  const [code, shown] = await outcome(layers(32, { times: 2 }), "describe resource stack/a0");
  expect([code, shown.match(/\/a32: Creating$/gm)]).toEqual([0, ["/a32: Creating"]]);
});

test.each([{ apiVersion: "\ud800" }, { apiVersion: "example.org/" }, { namespace: "a/b" }])(
  "a reference with %j names nothing",
  async (damage) => {
    const resourceRefs = [{ ...reference("database", "db"), ...damage }];
    const state = clouds({ "stack/top": { spec: { resourceRefs }, status: unready } });
    expect(await outcome(state, "describe resource stack/top")).toEqual(says(0, "/db: missing"));
  },
);

test.each([
  ["32 levels", layers(33)],
  ["10000 resources", layers(14, { width: 2 })],
])("a tree past the limit of %s is a finding, and is not deleted", async (limit, state) => {
  expect(await outcome(state, "doctor stack/a0")).toEqual(
    says(1, `PROBLEM: stack.example.org/a0: it has more than the limit of ${limit}`),
  );
  expect(await outcome(state, "deprovision stack/a0 -y")).toEqual(says(1, `limit of ${limit}`));
});
