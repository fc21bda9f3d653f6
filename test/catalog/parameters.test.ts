import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { splitCsv } from "../../src/base/csv.ts";
import { isObject } from "../../src/base/values.ts";
import { differences, isEqual } from "../../src/catalog/parameters/compare.ts";
import { parseAssignments, readAssignments } from "../../src/catalog/parameters/input.ts";
import { entryAt, mergeLayers, nest } from "../../src/catalog/parameters/merge.ts";
import { givenLayers, typeAssignments } from "../../src/catalog/parameters/typing.ts";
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
    [
      ['ports=[1, 2],backup={"days": 1, "at": "],\\""},size=3'],
      { ports: [1, 2], backup: { days: 1, at: '],"' }, size: 3 },
    ],
    [["ports=1, 2,pin=hello, world,size=3"], { ports: [1, 2], pin: "hello, world", size: 3 }],
  ])("takes the schema's type: %j", (items, expected) => {
    expect(mergeLayers(typeAssignments(parseAssignments(items), schema)).values).toEqual(expected);
  });

  test.each([
    "other=a,b",
    "either=a,b",
    "size=1,000",
    "pin=a,shared",
    "pin=a,",
    'pin="a,b"',
    "ports=[1,2",
    '"pin=a",b',
  ])("is refused where a comma has several readings: %s", (line) => {
    expect(() => typeAssignments(parseAssignments([line]), schema)).toThrow(
      /^the text after the parameter \w+ is not of the form NAME=VALUE$/,
    );
  });

  test("means what it means to a CSV reader, whenever that finds only assignments", () => {
    const noise = fc.string({ unit: fc.constantFrom(...'a=,"[]{} \\:', ",b=", ',"c=', '""'), maxLength: 10 });
    fc.assert(
      fc.property(fc.constantFrom("a=", "a=[", '"a='), noise, (start, rest) => {
        const pairs = splitCsv(start + rest)?.map((item) => /^\s*([^=\s][^=]*)=(.*)$/.exec(item));
        fc.pre(pairs?.every(Boolean) === true);
        const expected = new Map();
        for (const [, name, value] of pairs) {
          expected.set(name.trim(), [...(expected.get(name.trim()) ?? []), value.trim()]);
        }
        expect(parseAssignments([start + rest])).toEqual(
          [...expected].map(([name, texts]) => ({ name, texts })),
        );
      }),
      { ...seeded, numRuns: 2000 },
    );
  });

  test("is cut at a comma that two readings allow, unless the schema needs the JSON whole", () => {
    const read = (name) =>
      mergeLayers(givenLayers({ documents: [], ...readAssignments([`${name}=["a=1,b=2"]`]) }, schema)).values;
    expect(read("ports")).toEqual({ ports: ["a=1,b=2"] });
    expect(read("other")).toEqual({ other: '["a=1', b: '2"]' });
  });

  test("may be any JSON list, beside other parameters", () => {
    const words = fc.string({ unit: fc.constantFrom(...'a,"[]{}\\ ='), maxLength: 5 });
    const item = fc.oneof(words, fc.nat(), fc.dictionary(words, fc.array(words), { noNullPrototype: true }));
    fc.assert(
      fc.property(fc.array(item, { maxLength: 3 }), fc.constantFrom(0, 2), (ports, indent) => {
        const line = `size=1,ports=${JSON.stringify(ports, undefined, indent)},"pin=a,b"`;
        const { values } = mergeLayers(givenLayers({ documents: [], ...readAssignments([line]) }, schema));
        expect(values).toEqual({ size: 1, ports, pin: "a,b" });
      }),
      seeded,
    );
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
      constructor: {},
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
      "zoen is unknown; the known ones are zone, constructor, price, limit, disks",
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
    ["multiplies", { definitions: doubling, $ref: "#/definitions/0" }, "took more than"],
    ["loops", { allOf: [{ $ref: "#" }] }, "without end"],
    ["is malformed", { properties: { a: { multipleOf: "two" } } }, "multipleOf"],
    ["nests without bound", JSON.parse(`${'{"items":'.repeat(9000)}{}${"}".repeat(9000)}`), "without end"],
  ])("gives up on a schema that %s", async (_, schema, reason) => {
    const check = checkerFor(schema, reason === "took more than" ? 200 : undefined);
    expect((await check({ a: "a" })).unusable).toContain(reason);
  });

  const remote = { $ref: "https://schemas.invalid/a.json" };
  const text = { $ref: "#/definitions/text" };
  /** The rule for `a`, beside a neighbour whose own rule must go on holding. */
  const beside = (a) => ({
    definitions: { text: { type: "string" } },
    properties: { a, b: { pattern: "^[\\w-.]+$" } },
  });

  test.each([
    [{ type: "integer", enum: ["0", "1"] }, 1, 'itself: it must be an integer, and also one of "0", "1"'],
    [{ type: "string", oneOf: [{ const: 1 }, { enum: [2] }] }, "1", "contradicts itself"],
    [{ allOf: [text, { type: "integer" }] }, 1, "contradicts itself"],
    [{ minimum: 5, maximum: 1 }, 3, "a minimum of 5 and a maximum of 1"],
    [{ enum: [] }, "abc", "contradicts itself"],
    [{ required: ["x"], additionalProperties: false }, { x: 1 }, "must have x, and may not"],
    ...[
      ...["^[[:alnum:]]+$", "\\A[a-z]+\\z", "^\\p{Alnum}+$", "(?i)^ABC$", "^(?P<n>abc)$", "^[a-z]++$"],
      ...["^\\Qabc\\E$", "^[a-z&&[^x]]+$", "^[a-z]{,5}$", "^[a[bc]]+$", "^\\h+$", "^\\x{61}bc$", "("],
    ].map((pattern) => [{ pattern }, "abc", "another engine"]),
    [{ patternProperties: { "\\Ax": {} }, additionalProperties: false }, { x: 1 }, "another engine"],
    [remote, "abc", "is not followed"],
    [{ $ref: "#/definitions/nothing" }, "abc", "is not followed"],
    [{ oneOf: [remote, { type: "string" }] }, "abc", "is not followed"],
    [{ type: "text" }, "abc", '"type" is malformed'],
    [{ type: "string", required: true }, "abc", '"required" is malformed'],
    [{ pattern: "^(a+)+$" }, `${"a".repeat(60)}!`, "takes too long"],
  ])("leaves %j to the broker, and still checks its neighbour", async (a, value, reason) => {
    const check = checkerFor(beside(a), reason === "takes too long" ? 1000 : undefined);
    expect(await check({ a: value, b: "!" })).toEqual({
      problems: [{ path: ["b"], says: expect.stringContaining("must match") }],
      unchecked: [{ path: ["a"], reason: expect.stringContaining(reason) }],
    });
    expect(await check({ b: "a-b" })).toEqual({ problems: [], unchecked: [] });
  });

  test("never refuses because a rule was left out under a negation", async () => {
    for (const a of [{ not: remote }, JSON.parse('{"if": {"pattern": "\\\\Ax"}, "then": false}')]) {
      expect(await said({ a: "abc" }, beside(a))).toEqual([]);
    }
  });

  test("applies keywords beside $ref only in the drafts that do", async () => {
    const schema = beside({ ...text, maxLength: 2 });
    const under = (draft, a) =>
      said({ a }, { ...schema, $schema: `http://json-schema.org/${draft}/schema#` });
    for (const draft of ["draft-04", "draft-06", "draft-07"]) {
      expect(await under(draft, "abc")).toEqual([]);
      expect(await under(draft, 1)).toEqual(["a must be a string"]);
    }
    expect(await under("draft/2019-09", "abc")).toEqual(["a must not have more than 2 characters"]);
  });

  test("names the values of a choice, and the one that is near", async () => {
    const definitions = { north: { const: "north" } };
    const regions = [{ enum: ["east"], title: "East" }, { enum: ["east2"] }, { $ref: "#/definitions/north" }];
    const check = async (a, value) =>
      (await validate({ a: value }, { definitions, properties: { a } })).problems;
    for (const keyword of ["oneOf", "anyOf"]) {
      expect(await check({ [keyword]: regions }, "East")).toEqual([
        { path: ["a"], says: 'must be one of "east", "east2", "north"', near: ["east"] },
      ]);
      expect(await check({ [keyword]: [...regions, { type: "integer" }] }, "nort")).toEqual([
        { path: ["a"], says: expect.stringMatching(/"east2", "north", or an integer$/), near: ["north"] },
      ]);
      expect(await check({ [keyword]: [...regions, ...regions] }, "east")).toEqual([]);
    }
  });
});
