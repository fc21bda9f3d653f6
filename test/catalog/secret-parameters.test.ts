import { expect, test } from "vitest";
import { questionsFor } from "../../src/catalog/parameters/questions.ts";
import { maskValues, secretPaths } from "../../src/catalog/parameters/secrets.ts";

const password = { type: "string", format: "password" };
const login = { properties: { user: {}, password } };
const given = { user: "root", password: "x" };
const shown = { user: "root", password: "<secret>" };

test.each([
  [{ writeOnly: true }, given, "<secret>"],
  [{ writeOnly: false, format: "email" }, "x", "x"],
  [login, given, shown],
  [login, '{"password": "x"', "<secret>"],
  [{ $ref: "#/definitions/login" }, given, shown],
  [{ $ref: "#/definitions/text", format: "password" }, "x", "<secret>"],
  [{ oneOf: [{ type: "null" }, login] }, given, shown],
  [JSON.parse(`{"if": {}, "then": ${JSON.stringify(login)}}`), given, shown],
  [{ dependencies: { user: login } }, given, shown],
  [{ properties: { user: {} }, additionalProperties: password }, given, shown],
  [{ properties: { user: {} }, patternProperties: { "^pass": password } }, given, shown],
  [{ items: login }, [given], "<secret>"],
  [{ items: [{}, password] }, ["a", "x"], "<secret>"],
  [{ properties: { password, next: { $ref: "#/properties/a" } } }, { next: given }, { next: shown }],
])("under %j, %j is shown as %j", (a, value, expected) => {
  const schema = { definitions: { login, text: { type: "string" } }, properties: { a } };
  const values = { a: value, b: "plain" };
  expect(maskValues(values, secretPaths(values, [schema]))).toEqual({ a: expected, b: "plain" });
});

test("questions go into required objects, skip what is known, and end where a schema requires itself", () => {
  const schema = {
    properties: {
      admin: { ...login, required: ["user", "password"] },
      rootPassword: { type: "string" },
      usePassword: { type: "boolean" },
      logins: { type: "array", items: login },
      next: { properties: { next: { $ref: "#/properties/next" } }, required: ["next"] },
    },
    required: ["admin", "rootPassword", "usePassword", "logins", "next"],
  };
  expect(
    questionsFor(schema, { admin: { user: "root" } }).map(({ name, isSecret }) => [name, isSecret]),
  ).toEqual([
    ["admin.password", true],
    ["rootPassword", true],
    ["usePassword", false],
    ["logins", true],
    ["next.next.next.next", false],
  ]);
});

test("a schema that requires itself many times over makes few questions", () => {
  const required = Array.from({ length: 50 }, (_, n) => `p${n}`);
  const properties = Object.fromEntries(required.map((name) => [name, { $ref: "#/definitions/a" }]));
  const schema = { properties: { a: { $ref: "#/definitions/a" } }, required: ["a"] };
  const questions = questionsFor({ ...schema, definitions: { a: { properties, required } } }, {});
  expect(questions).toHaveLength(99);
});
