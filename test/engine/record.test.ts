import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readRecord, writeRecord } from "../../src/engine/ledger/format.ts";
import { later } from "../../src/engine/ledger/record.ts";

const version1 = readFileSync(new URL("../fixtures/ledger-record-v1.json", import.meta.url), "utf8");
const record = JSON.parse(version1);

test("a version-1 record opens whole, and is written back unchanged", () => {
  expect(readRecord(version1)).toEqual({ record });
  expect(writeRecord(record)).toBe(version1);
});

test.each([
  ["uid", "../../escape"],
  ["revision", "1"],
  ["action", "deleted"],
  ["ids", { instance_id: 7 }],
  ["costs", [{ amount: "9" }]],
  ["manifest", []],
  ["reason", {}],
  ["broker", "acme"],
  ["closed", true],
])("a record with a wrong %s is reported as damaged", (field, value) => {
  expect(readRecord(JSON.stringify({ ...record, [field]: value }))).toEqual({
    problem: expect.stringContaining(`"${field}"`),
  });
});

test("of two copies the later one counts, and on a tie the open one, in either order", () => {
  const copies = fc.record({
    revision: fc.integer({ min: 1, max: 3 }),
    closed: fc.constantFrom(undefined, { how: "purged" }),
  });
  const property = fc.property(copies, copies, (one, other) => {
    const winner = later(one, other);
    expect(winner).toEqual(later(other, one));
    expect(winner.revision).toBe(Math.max(one.revision, other.revision));
    if (one.revision === other.revision && winner.closed) expect(one.closed && other.closed).toBeTruthy();
  });
  fc.assert(property, { seed: 1 });
});
