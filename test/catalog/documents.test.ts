import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Failure, UsageError } from "../../src/base/errors.ts";
import { splitStream } from "../../src/catalog/documents/stream.ts";
import { parseDocument, parseJson, parseObject } from "../../src/catalog/documents.ts";
import { parseAssignments, parseSecretKeys } from "../../src/catalog/parameters/input.ts";
import { checkSecretTransforms } from "../../src/catalog/secret-transforms.ts";
import { renderYaml } from "../../src/render/data.ts";

const seeded = { seed: 7, numRuns: 200 };
const source = { name: "the file" };
const nested = (levels) => `${"[".repeat(levels)}${"]".repeat(levels)}`;

describe("a document", () => {
  test.each([
    ['{"a": 1, "b": ["x"]}'],
    ['// note\r\n{ /* size */ "a": 1.0, // note #1\r\n"b": ["x"] }\r\n'],
    ['# note\r\n{\r\n\t"a": 1.0, # note\r\n\t"b": ["x"]\r\n}\r\n'],
    ["# note\na: 1 # note\nb:\n- x\n"],
    ["%YAML 1.2\n---\na: 0x1\nb: [!!str x]\n...\n"],
    ["---\n---\n# nothing\n---\na: 1e0\nb: [x]\n---\n"],
    ['---\n{"a": 1, "b": ["x"]}\n---\n'],
    ["a: 1\rb:\r- x\r"],
    ["<<: {a: 2, b: [x]}\na: 1\n"],
    ["{a: +1, b: ['x']}"],
  ])("reads the same as %j", async (text) => {
    expect(await parseObject(text, source)).toEqual({ a: 1, b: ["x"] });
  });

  test("keeps text that only looks like something else", async () => {
    const text = "on: 2026-01-01\ny: 12:30:45\n007: '007'\nconstructor: 1.2.3\nanchor: &a [~]\nalias: *a\n";
    expect(await parseObject(text, source)).toEqual({
      ...{ on: "2026-01-01", y: "12:30:45", "007": "007", constructor: "1.2.3" },
      ...{ anchor: [null], alias: [null] },
    });
  });

  test("in a manifest means what it means to kubectl", async () => {
    expect(await parseObject("a: yes\nb: Off\nc: 1_000", { ...source, isManifest: true })).toEqual({
      a: true,
      b: false,
      c: 1000,
    });
  });

  const laughs = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`);
  const tower = Array.from({ length: 70 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}]`);
  test.each([
    ['{"id": 9007199254740993}', "9007199254740993, which would not reach the broker exactly"],
    ["id: 0.1234567890123456789", "exactly"],
    ["id: 0xFFFFFFFFFFFFFFFF", "exactly"],
    ["id: 1e999", "exactly"],
    ["id: 1e-999", "exactly"],
    ["id: .nan", "exactly"],
    ["a: 1\npin: 0123", "0123, which could be text, decimal or octal (line 2)"],
    ["backup: no", "text or a boolean"],
    ["size: 1_000", "text or a number"],
    ['{"a": 1,\n"\\u0061": 2}', 'the key "a" twice (line 2)'],
    ["a: 1\n'a': 2", 'the key "a" twice (line 2)'],
    ["{b: 1, size: 2, size: 3}", 'the key "size" twice'],
    ['{"a": {"__proto__": {"polluted": true}}}', "__proto__"],
    ["__proto__: {polluted: true}", "__proto__"],
    ['{"a": "\\ud800"}', "half of a Unicode character"],
    ['{"a": tru}', "not valid JSON"],
    ['{"a": 1} {"b": 2}', "end of file expected at column 10"],
    ["a: [1\nb: 2", "not valid YAML"],
    [`a: ${"]".repeat(1_000_000)}`, "not valid YAML"],
    [`a: 1\nb: [${",".repeat(100_000)}]`, "but found ',' (line 2)"],
    ["a: {{ .Values.size }}", "a key that is not plain text"],
    ["backup:\n  enabled:\u00a0true", "no-break space"],
    ["backup:\n\u00a0\u00a0enabled: true", "no-break space"],
    ["zones:\n  -\u00a0a", "no-break space"],
    ["a: 1\nb:\u00a02\nc: 3", "no-break space"],
    ["a: !!binary aGk=", "JSON cannot carry"],
    ["a: &a [*a]", "64 levels"],
    ["a: 1\n---\nb: 2", "holds 2 documents"],
    ["- a", "holds a list"],
    ["size=3", "holds a single value"],
    [`{"a": ${nested(64)}}`, "64 levels"],
    [`a: ${nested(64)}`, "64 levels"],
    [`a: ${"[".repeat(1_000_000)}`, "64 levels"],
    [`a:\n${"- ".repeat(500_000)}`, "64 levels"],
    [["a0: &a0 x", ...tower].join("\n"), "64 levels"],
    [["a0: &a0 x", ...laughs].join("\n"), "expands to more than the limit of 1 MiB"],
    [`a: ${"é".repeat(2 ** 19)}`, "larger than the limit of 1 MiB"],
  ])("is refused, case %#", async (text, said) => {
    const error = await parseObject(text, source).catch((caught) => caught);
    expect(error).toBeInstanceOf(Failure);
    expect(error.message).toContain(said);
  });

  test("may be exactly 64 levels deep", async () => {
    const expected = { a: JSON.parse(nested(63)) };
    expect(await parseObject(`{"a": ${nested(63)}}`, source)).toEqual(expected);
    expect(await parseObject(`a: ${nested(63)}`, source)).toEqual(expected);
    expect(await parseDocument(`${"- ".repeat(64)}x`, source)).toBeInstanceOf(Array);
  });

  test("on the command line is wrong usage", () => {
    expect(() => parseJson("{", { name: "--params-json", onCommandLine: true })).toThrow(UsageError);
  });
});

test("what is written as JSON or YAML is read back as it was", async () => {
  const values = fc.jsonValue({ stringUnit: "binary" }).map((value) => JSON.stringify({ value }));
  await fc.assert(
    fc.asyncProperty(
      values.filter((json) => !json.includes("__proto__")),
      async (json) => {
        expect(await parseDocument(json, source)).toEqual(JSON.parse(json));
        expect(await parseDocument(await renderYaml(JSON.parse(json)), source)).toEqual(JSON.parse(json));
      },
    ),
    seeded,
  );
});

test("an integer is accepted exactly when it would be sent with the same digits", () => {
  fc.assert(
    fc.property(
      fc.oneof(fc.bigInt(-(10n ** 20n), 10n ** 20n), fc.bigInt(2n ** 53n - 9n, 2n ** 53n + 9n)),
      (integer) => {
        const send = () => JSON.stringify(parseJson(`${integer}`, source));
        if (`${Number(integer)}` === `${integer}`) expect(send()).toBe(`${integer}`);
        else expect(send).toThrow("exactly");
      },
    ),
    seeded,
  );
});

const fragments = [
  ..."{}[]:,\"'\\#|>?&*!%@=\n\r\t -.0159eéa\u2028\ud800",
  ...[
    "---\n",
    "...\n",
    "- ",
    ": ",
    "&a ",
    "*a",
    "<<",
    "!!int ",
    "//",
    "/*",
    "*/",
    "null",
    '"a"',
    "0x",
    "\\u00",
  ],
];
const noise = fc.array(fc.constantFrom(...fragments), { maxLength: 25 }).map((parts) => parts.join(""));

test("noise is read or refused, and nothing else happens", async () => {
  const readers = [
    (text) => parseDocument(text, source),
    (text) => parseJson(text, source),
    (text) => parseAssignments([text]),
    (text) => parseSecretKeys([text]),
  ];
  await fc.assert(
    fc.asyncProperty(noise, async (text) => {
      for (const read of readers) {
        const outcome = await (async () => read(text))().catch((error) => error);
        if (outcome instanceof Error) expect(outcome).toBeInstanceOf(Failure);
      }
      expect(splitStream(text).reduce((all, { head, body }) => all + head + body, "")).toBe(text);
    }),
    { ...seeded, numRuns: 1000 },
  );
});

test("secret transforms are one known kind each, with all of its fields", () => {
  const whyInvalid = (value) => () => checkSecretTransforms(value, source);
  expect(checkSecretTransforms({ removeKey: { key: "a" } }, source)).toEqual([{ removeKey: { key: "a" } }]);
  expect(whyInvalid([{ removeKey: { key: "a" } }, { rename: {} }])).toThrow(
    "number 2 must be exactly one of",
  );
  expect(whyInvalid({ removeKey: { key: "a" }, renameKey: { from: "a", to: "b" } })).toThrow(
    "exactly one of",
  );
  expect(whyInvalid({ addKey: { key: "a" } })).toThrow("needs one of jsonPathExpression");
  expect(whyInvalid({ addKey: { key: "port", stringValue: 5432 } })).toThrow(
    "needs text in quotes for addKey.stringValue",
  );
  expect(whyInvalid({ addKey: { key: "a", value: "plain text" } })).toThrow("needs base64");
  expect(whyInvalid({ renameKey: { from: "a", to: "a b" } })).toThrow("a key that a Secret cannot have");
  expect(whyInvalid({ addKeysFrom: { secretRef: {} } })).toThrow("needs a secretRef");
});
