import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { isObject } from "../../src/base/values.ts";
import { differences, isEqual } from "../../src/catalog/parameters/compare.ts";
import { parseAssignments } from "../../src/catalog/parameters/input.ts";
import { entryAt, mergeLayers, nest } from "../../src/catalog/parameters/merge.ts";
import { typeAssignments } from "../../src/catalog/parameters/typing.ts";
import { checkerFor, validate } from "../../src/catalog/parameters/validate.ts";

const seeded = { seed: 7, numRuns: 300 };

describe("the merge", () => {
  // Few names, so that layers collide; a cluster's defaults may hold any of them.
  const name = fc.constantFrom("a", "b", "constructor", "__proto__");
  const { object } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(null, 0, 1, "", false, [], [{ a: 1 }]), tie("object")),
    object: fc.array(fc.tuple(name, tie("value")), { maxLength: 3 }).map(Object.fromEntries),
  }));
  const layers = fc
    .array(object, { maxLength: 4 })
    .map((all) => all.map((values, n) => ({ from: `${n}`, values })));
  const merge = (...all) => mergeLayers(all.map((values) => ({ from: "", values }))).values;
  const over = (low, high) => {
    if (!isObject(low) || !isObject(high)) return high === undefined ? low : high;
    const keys = [...Object.keys(low), ...Object.keys(high)];
    return Object.fromEntries(keys.map((key) => [key, over(entryAt(low, [key]), entryAt(high, [key]))]));
  };

  test("joins objects deeply and replaces all else, leaving its input alone", () => {
    fc.assert(
      fc.property(layers, (all) => {
        const before = JSON.stringify(all);
        const expected = all.reduce((low, { values }) => over(low, values), {});
        expect(differences(mergeLayers(all).values, expected)).toEqual([]);
        expect(JSON.stringify(all)).toBe(before);
      }),
      seeded,
    );
  });

  test("has origins that are true and make up the whole result", () => {
    fc.assert(
      fc.property(layers, (all) => {
        const { values, origins } = mergeLayers(all);
        for (const { path, value, from } of origins) {
          expect(entryAt(all[Number(from)].values, path)).toBe(value);
          expect(
            all.slice(Number(from) + 1).filter((later) => entryAt(later.values, path) !== undefined),
          ).toEqual([]);
        }
        expect(isEqual(merge(...origins.map(({ path, value }) => nest(path, value))), values)).toBe(true);
      }),
      seeded,
    );
  });

  test("gives the same again from the user's values and the defaults that survived", () => {
    fc.assert(
      fc.property(layers, object, (defaults, given) => {
        const { values, origins } = mergeLayers([...defaults, { from: "user", values: given }]);
        const kept = origins
          .filter(({ from }) => from !== "user")
          .map(({ path, value }) => nest(path, value));
        expect(differences(merge(...kept, given), values)).toEqual([]);
      }),
      seeded,
    );
  });
});

describe("a -p value", () => {
  const schema = {
    definitions: { count: { type: "integer" }, loop: { $ref: "#/definitions/loop" } },
    allOf: [{ properties: { shared: { type: "boolean" } } }],
    properties: {
      size: { $ref: "#/definitions/count" },
      loop: { $ref: "#/definitions/loop" },
      pin: { type: "string" },
      either: { type: ["string", "integer"] },
      limit: { oneOf: [{ type: "integer" }, { type: "null" }] },
      tier: { enum: [1, "max"] },
      ports: { type: "array", items: { type: "integer" } },
      backup: { type: "object", properties: { days: { type: "integer" } } },
      quota: { type: "object", additionalProperties: { type: "number" } },
      "max.size": { type: "integer" },
    },
  };

  test.each([
    [
      ["size=3", " pin = 3 ", "other=3", "loop=3", "either=3"],
      { size: 3, pin: "3", other: "3", loop: "3", either: "3" },
    ],
    [["shared=true", "limit=null", "tier=1"], { shared: true, limit: null, tier: 1 }],
    [["size=007", "shared=yes", "tier=max", "pin="], { size: "007", shared: "yes", tier: "max", pin: "" }],
    [["ports=1"], { ports: [1] }],
    [["ports=1", "ports=2", "other=a=b", "other=c"], { ports: [1, 2], other: ["a=b", "c"] }],
    [["ports=[]", 'backup={"days": 1}'], { ports: [], backup: { days: 1 } }],
    [
      ["backup.days=7", "quota.cpu=0.5", "max.size=1"],
      { backup: { days: 7 }, quota: { cpu: 0.5 }, "max.size": 1 },
    ],
    [["log.level=1", "pin.code=1", "constructor=1"], { "log.level": "1", "pin.code": "1", constructor: "1" }],
  ])("takes the schema's type: %j", (items, expected) => {
    expect(mergeLayers(typeAssignments(parseAssignments(items), schema)).values).toEqual(expected);
  });

  test("is text under a schema of any shape that does not say otherwise", () => {
    const keyword = fc.constantFrom(
      "properties",
      "a",
      "$ref",
      "allOf",
      "items",
      "required",
      "additionalProperties",
    );
    const { junk } = fc.letrec((tie) => ({
      junk: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom("#", "#/a", 1, null),
        fc.array(tie("junk"), { maxLength: 2 }),
        fc.dictionary(keyword, tie("junk")),
      ),
    }));
    fc.assert(
      fc.property(fc.dictionary(keyword, junk), (hostile) => {
        expect(typeAssignments(parseAssignments(["a=1"]), hostile)[0].values).toEqual({ a: "1" });
      }),
      seeded,
    );
  });
});

describe("validation", () => {
  const said = async (values, schema) =>
    (await validate(values, schema)).problems?.map(({ path, says }) => `${path.join(".")} ${says}`);

  test.each([
    ["http://json-schema.org/draft-04/schema#", { minimum: 5, exclusiveMinimum: true }, 5],
    [undefined, { minimum: 5, exclusiveMinimum: true }, 5],
    ["http://json-schema.org/draft-04/schema#", { exclusiveMinimum: 5 }, 5],
    ["http://json-schema.org/draft-06/schema#", { const: 1 }, 2],
    ["https://json-schema.org/draft-07/schema", { "x-vendor": true, format: "size", pattern: "^\\_$" }, "a"],
    ["https://json-schema.org/draft/2019-09/schema", { dependentRequired: { b: ["c"] } }, { b: 1 }],
    ["https://json-schema.org/draft/2020-12/schema", { prefixItems: [{ type: "string" }] }, [1]],
  ])("follows %s: %j", async ($schema, a, value) => {
    expect(await said({ a: value }, { $schema, properties: { a } })).toEqual([expect.stringMatching(/^a/)]);
    expect(await said({}, { $schema, properties: { a } })).toEqual([]);
  });

  test("names the parameter and what it may be", async () => {
    const properties = {
      zone: { enum: ["a", "b"] },
      price: { multipleOf: 0.01 },
      limit: { anyOf: [{ type: "integer" }, { type: "null" }] },
      disks: { items: { properties: { size: { type: "integer" } } } },
    };
    const schema = {
      $async: true,
      properties,
      required: ["zone", "constructor"],
      additionalProperties: false,
    };
    expect(await said({ zoen: "a", price: 0.07, limit: "x", disks: [{ size: "1" }] }, schema)).toEqual([
      'zone is required: one of "a", "b"',
      "constructor is required",
      "zoen is unknown; the known ones are zone, price, limit, disks",
      "limit must fit one of the forms that the schema lists",
      "disks.0.size must be an integer",
    ]);
  });

  const doubling = Object.fromEntries(
    Array.from({ length: 60 }, (_, n) => [
      n,
      n === 59 ? {} : { allOf: Array(2).fill({ $ref: `#/definitions/${n + 1}` }) },
    ]),
  );
  test.each([
    ["backtracks", { properties: { a: { pattern: "^(a+)+$" } } }, "took more than"],
    ["multiplies", { definitions: doubling, $ref: "#/definitions/0" }, "took more than"],
    ["loops", { allOf: [{ $ref: "#" }] }, "without end"],
    ["is malformed", { properties: { a: { type: "text" } } }, "text"],
    ["has a broken pattern", { properties: { a: { pattern: "(" } } }, "regular expression"],
  ])("gives up on a schema that %s", async (_, schema, reason) => {
    const check = await checkerFor(schema, reason === "took more than" ? 200 : undefined);
    expect(check({ a: `${"a".repeat(60)}!` }).unusable).toContain(reason);
  });
});
