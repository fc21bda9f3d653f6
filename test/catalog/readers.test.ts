import fc from "fast-check";
import { expect, test } from "vitest";
import { Failure } from "../../src/base/errors.ts";
import { readDefaults, writeDefaults } from "../../src/catalog/defaults-file.ts";
import { mostRows, parameterRows } from "../../src/catalog/parameters/schema-table.ts";
import { summarizeTypes } from "../../src/catalog/type-summary.ts";
import { auditCatalog } from "../../src/operators/service-catalog/catalog/audit.ts";
import { brokerDifferences } from "../../src/operators/service-catalog/catalog/brokers.ts";
import { assemble } from "../../src/operators/service-catalog/catalog/read.ts";
import { readStored } from "../../src/operators/service-catalog/catalog/stored.ts";
import { clusterScope } from "../../src/operators/service-catalog/kinds.ts";
import { annotatedKeys } from "../../src/operators/shared/catalog/annotations.ts";
import { runs } from "./catalogs.ts";

const junk = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom("x", "true", "[{}]", "{}", ",", ["x"], { name: "x" }),
);

/** These fields, each missing or of any type, or something else altogether. */
function shaped(keys, nested = {}) {
  const fields = { ...Object.fromEntries(keys.map((key) => [key, junk])), ...nested };
  return fc.oneof({ arbitrary: fc.record(fields, { requiredKeys: [] }), weight: 5 }, junk);
}

const entryFields =
  "externalName description tags bindable clusterServiceClassRef defaultProvisionParameters";
const brokerFields = "url caBundle authInfo catalogRestrictions relistDuration";
const anyObject = fc.record({
  metadata: shaped(["name", "ownerReferences"], { annotations: shaped(Object.values(annotatedKeys)) }),
  spec: shaped(`${entryFields} ${brokerFields}`.split(" "), { externalMetadata: shaped(["costs", "tags"]) }),
  status: shaped(["removedFromBrokerCatalog"]),
});

test("objects with missing or mistyped fields are read without throwing", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(anyObject, { maxLength: 3 }), async (objects) => {
      const catalog = assemble([{ scope: clusterScope, classes: objects, plans: objects }]);
      for (const { name, description, withdrawn } of [...catalog.classes, ...catalog.plans]) {
        expect([typeof name, typeof description, typeof withdrawn]).toEqual(["string", "string", "boolean"]);
      }
      for (const { type } of summarizeTypes(catalog.plans)) expect(type).not.toBe("");
      expect(writeDefaults(catalog, catalog.classes).classes).toBeInstanceOf(Array);
      for (const { cause } of await auditCatalog({ all: async () => objects }, undefined)) {
        expect(cause.summary).not.toContain("[object");
      }
      for (const object of objects) expect(brokerDifferences(object, object)).toEqual([]);
    }),
    runs,
  );
});

test("a damaged value counts as not set, and is named", () => {
  const annotations = {
    [annotatedKeys.default]: "yes",
    [annotatedKeys.rank]: "1e9",
    [annotatedKeys.bindParameters]: '{"id": 12345678901234567891}',
    [annotatedKeys.secretTransforms]: "[1]",
  };
  const { damage, ...read } = readStored({ metadata: { annotations } });
  expect(read).toEqual({ settings: {}, isDefault: false, rank: 0 });
  expect(damage.map(({ setting }) => setting)).toEqual([
    "bindParameters",
    "secretTransforms",
    "default",
    "default",
  ]);
});

test("a defaults file of any shape is read or refused", () => {
  const keys = ["name", "copyOf", "type", "aliases", "provisionParameters", "secretTransforms"];
  const entry = shaped(keys, { plans: fc.array(shaped([...keys, "default"]), { maxLength: 2 }) });
  fc.assert(
    fc.property(fc.array(entry, { maxLength: 2 }), (classes) => {
      try {
        const file = readDefaults(
          { apiVersion: "kubectl-svcat/v1", kind: "CatalogDefaults", classes },
          { name: "it" },
        );
        return file.every(({ name }) => typeof name === "string");
      } catch (error) {
        return error instanceof Failure;
      }
    }),
    runs,
  );
});

test("a schema reads as a table, through nesting, lists and references", () => {
  const node = { type: "object", properties: { next: { $ref: "#/definitions/node" } } };
  const rows = parameterRows({
    definitions: { node },
    required: ["size"],
    properties: {
      size: {
        type: "integer",
        minimum: 0,
        exclusiveMinimum: true,
        maximum: 9,
        default: 1,
        description: "Disks",
      },
      rules: {
        type: "array",
        items: { type: "object", required: ["port"], properties: { port: { enum: [80, 443] } } },
      },
      chain: { $ref: "#/definitions/node" },
    },
  });
  expect(rows.map(Object.values)).toEqual([
    ["size", "integer", true, "1", "> 0, <= 9", "Disks"],
    ["rules", "array of object", false, "", "", ""],
    ["rules[].port", "number", true, "", "80, 443", ""],
    ["chain", "object", false, "", "", ""],
    ["chain.next", "object", false, "", "", ""],
  ]);
});

test("a schema that multiplies through references is cut off", () => {
  const level = (at) => ({
    properties: { a: { $ref: `#/levels/${at + 1}` }, b: { $ref: `#/levels/${at + 1}` } },
  });
  const levels = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [at, level(at)]));
  expect(parameterRows({ levels, $ref: "#/levels/0" })).toHaveLength(mostRows);
});
